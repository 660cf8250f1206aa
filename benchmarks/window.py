"""Time and memory of the net_improvement stage on a full window: 100,000 segments a day.

The segments are drawn, with replacement, from those that a run makes of simulated logs. They get
new ids and times, 20,000 users, and 10 models.
"""

import sys
import tempfile
import uuid
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.processes import run_python
from netlift.demo.simulate import simulate
from netlift.intake.manifest import Manifest
from netlift.stages.net_improvement import NET_IMPROVEMENT, STAGE
from netlift.stages.stage import DayContext, Window
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import partition_key, read_parquet
from netlift.warehouse.staged_write import StagedWrite
from quality_checks.gate import audit

_DAYS = [date(2026, 3, 1) + timedelta(days=later) for later in range(28)]
_SEGMENTS_A_DAY, _USERS, _MODELS = 100_000, 20_000, 10


def _drawn_day(pool: pl.DataFrame, day: date) -> pl.DataFrame:
    random = np.random.default_rng(day.toordinal())
    ids = pl.Series([str(uuid.UUID(bytes=random.bytes(16))) for _ in range(_SEGMENTS_A_DAY)])
    users, copies, seconds = (
        pl.Series(random.integers(limit, size=len(ids))) for limit in (_USERS, _MODELS, 86_400)
    )
    first_of_copies = pl.col("model").rank("dense") * 3
    return pool.sample(len(ids), with_replacement=True, seed=day.day).with_columns(
        day=day,
        session_id=ids,
        sitting_id=ids + "#1",
        segment_id=ids + "#1/s1",
        user_id="user_" + users.cast(pl.String).str.zfill(24),
        model=pl.format("model-{}", (first_of_copies + copies % 4) % _MODELS),
        started_at=pl.lit(day).cast(pool.schema["started_at"])
        + pl.duration(seconds=pl.lit(seconds)),
    )


def prepare(folder: Path) -> None:
    simulate(folder / "logs", sessions=5_000, days=1, last_day=_DAYS[0])
    run_python("-m", "netlift", "run", folder / "logs", "--home", folder / "home")
    store = Home.open(folder / "home").store
    pool = read_parquet(store, partition_key("segments", _DAYS[0]))
    for day in _DAYS:
        _drawn_day(pool, day).write_parquet(store.path(partition_key("segments", day)))


def estimate(folder: Path) -> None:
    home = Home.open(folder / "home")
    window = Window(_DAYS[0], _DAYS, "", missing=[], is_provisional=False)
    draft = StagedWrite(NET_IMPROVEMENT, folder, home.config.privacy)
    STAGE.build(DayContext(STAGE, home, Manifest(), _DAYS[-1], window), draft)
    draft.end_file()
    if any(audit([draft])):
        raise SystemExit("the result failed its gate")
    draft.files[0].replace(folder / "result.parquet")


def main() -> None:
    if sys.argv[1:]:
        estimate(Path(sys.argv[1]))
        return
    with tempfile.TemporaryDirectory() as folder:
        prepare(Path(folder))
        seconds, peak = run_python("-m", "benchmarks.window", folder)
        result = pl.read_parquet(Path(folder) / "result.parquet")
    print(
        f"{len(_DAYS) * _SEGMENTS_A_DAY:,} segments, {result['model'].n_unique()} models, "
        f"{result['task_type'].n_unique()} scopes, {result['rank'].count():,} ranks: "
        f"{seconds:.0f} s, {peak:.2f} GB"
    )


if __name__ == "__main__":
    main()
