"""The demo: simulated logs through the real pipeline, and the estimates beside the truth."""

import json
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from pathlib import Path

import polars as pl

from netlift.cli.building import build_stale, exit_status, ingest_sources, run_lock, show_intake
from netlift.cli.output import say, show, show_table
from netlift.core.errors import InputError
from netlift.demo.simulate import simulate
from netlift.intake.sources import unregister
from netlift.queries.leaderboard import rank
from netlift.queries.segments import stored_segments
from netlift.report.stored_page import REPORT_KEY
from netlift.settings.config import CONFIG_FILE
from netlift.warehouse.home import SIMULATED_FILE, Home

_METRICS = ("task_success", "overall")


def run_demo(home_path: Path, sessions: int, seed: int) -> int:
    home = _fresh_demo_home(Home.open(home_path))
    with run_lock(home), tempfile.TemporaryDirectory(prefix="netlift-demo-") as logs:
        say(f"Simulating {sessions:,} sessions in which the best model gets the hard tasks...")
        # Two days back, so that every sitting has ended.
        last_day = datetime.now(UTC).date() - timedelta(days=2)
        truth = simulate(Path(logs), sessions=sessions, seed=seed, last_day=last_day)
        ingest_sources(home, [logs])
        unregister(home, [logs])
        build_stale(home)
    show_intake(home)
    if status := exit_status(home):
        return status
    results = rank(stored_segments(home), _METRICS)
    for metric in _METRICS:
        _show_beside_truth(metric, results.filter(metric=metric), truth.gains[metric])
    show(f"\nThe report is {home.path / REPORT_KEY}")
    show(f"To look further, give any command --home {home.path}")
    return 0


def _fresh_demo_home(real: Home) -> Home:
    """Empties the demo's folder, if a demo made it, and opens it as a home."""
    real.create()
    path = real.path / "demo"
    if path.exists():
        if not (path / SIMULATED_FILE).exists():
            raise InputError(
                f"{path} was not made by netlift demo. Move it, or give another --home"
            )
        for entry in path.iterdir():
            if entry.is_dir():
                shutil.rmtree(entry)
            elif entry.name != SIMULATED_FILE:
                entry.unlink()
    path.mkdir(exist_ok=True)
    (path / SIMULATED_FILE).touch()
    settings = files("netlift.demo").joinpath("settings.toml").read_text(encoding="utf-8")
    # Where the encoder lies is the one setting that the demo takes from the real home.
    if encoder := real.config.intent.encoder:
        settings += f"\n[intent]\nencoder = {json.dumps(encoder, ensure_ascii=False)}\n"
    (path / CONFIG_FILE).write_text(settings, encoding="utf-8")
    return Home.open(path)


def _show_beside_truth(metric: str, results: pl.DataFrame, gains: Mapping[str, float]) -> None:
    by_raw = results.sort("observed", descending=True, nulls_last=True)["model"].to_list()
    by_estimate = results.drop_nulls("rank").sort("rank")["model"].to_list()
    by_truth = sorted(results["model"], key=lambda model: -gains[model])
    rows = [
        (
            row["model"],
            "" if row["observed"] is None else f"{row['observed']:.1%}",
            str(by_raw.index(row["model"]) + 1),
            _estimate(row),
            str(row["rank"] or ""),
            f"{100 * gains[row['model']]:+.1f}",
            str(by_truth.index(row["model"]) + 1),
        )
        for row in results.iter_rows(named=True)
    ]
    show(f"\n{metric}, with gains in points over the mean of the models:")
    header = ("model", "raw rate", "rank", "estimated gain (95%)", "rank", "true gain", "rank")
    show_table(header, rows, right=range(1, len(header)))
    estimate = (
        f"The estimate gets it {_verdict(by_estimate, by_truth)}."
        if len(by_estimate) == len(gains)
        else "There are too few sessions to rank every model."
    )
    show(f"Raw rates get the order {_verdict(by_raw, by_truth)}. {estimate}")


def _estimate(row: Mapping[str, float | None]) -> str:
    if row["rank"] is None:
        return "unranked"
    gain, low, high = (100 * (row[f"net_gain{end}"] or 0) for end in ("", "_low", "_high"))
    return f"{gain:+.1f} ({low:+.1f} to {high:+.1f})"


def _verdict(order: Sequence[str], true_order: Sequence[str]) -> str:
    return "right" if order == true_order else "wrong"
