"""Time and memory of whole runs, stage by stage.

python -m benchmarks.pipeline [SCENARIO...]
"""

import argparse
import json
import re
import shutil
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from benchmarks.processes import run_python
from benchmarks.reading import bare_pass
from benchmarks.real_copies import CODING_LOGS, write_copies
from benchmarks.stopwatch import CLASSIFICATION, GATES, ORCHESTRATION
from netlift.demo.simulate import simulate

_LAST_DAY = date(2026, 3, 31)
_MONTH_SESSIONS = 17_500
_DAY_SESSIONS = 200
_TICKET_BUT_LAST_DIGIT = re.compile(rb"(?<=\(ticket )\d+(?=\d\))")


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_gb: float
    parts: Counter[str]

    def __str__(self) -> str:
        rest = self.seconds - self.parts[CLASSIFICATION]
        overhead = (self.parts[ORCHESTRATION] + self.parts[GATES]) / rest
        parts = ", ".join(f"{name} {seconds:.1f}" for name, seconds in self.parts.items())
        return (
            f"{self.seconds:.1f} s, {self.peak_gb:.2f} GB; without classification {rest:.1f} s, "
            f"{overhead:.0%} of it orchestration and gates\n  {parts}"
        )


def _run(home: Path, *logs: Path, last_stage: str = "") -> Cost:
    """`netlift run` in a process of its own, to its end or until a stage follows the last."""
    times = home.parent / "times.json"
    seconds, peak = run_python(
        "-m", "benchmarks.stopwatch", times, last_stage, "run", *logs, "--home", home
    )
    parts = Counter[str](json.loads(times.read_text()))
    # Starting Python, and leaving it.
    parts.update({ORCHESTRATION: seconds - parts.total()})
    return Cost(seconds, peak, parts)


def _command_seconds(*arguments: str | Path) -> float:
    return statistics.median(run_python("-m", "netlift", *arguments)[0] for _ in range(3))


def _bare_seconds(logs: Path) -> float:
    started = time.perf_counter()
    bare_pass([logs])
    return time.perf_counter() - started


def _simulate(logs: Path, sessions: int, days: int, last_day: date = _LAST_DAY) -> None:
    """About five follow-ups a session, all distinct."""
    simulate(logs, sessions=sessions, days=days, last_day=last_day, distinct_follow_ups=True)
    if days == 1:
        # The first day comes twice, which would here double all the logs.
        next(logs.glob("*-exported-again.jsonl")).unlink()


def _with_repeats(logs: Path, *, as_one_file: bool = False) -> Path:
    """Follow-ups that recur, which spares the classifier and changes no other stage's work."""
    rewritten = logs.with_name(f"{logs.name}-repeating")
    rewritten.mkdir()
    for path in sorted(logs.iterdir()):
        target = rewritten / ("all.jsonl" if as_one_file else path.name)
        with path.open("rb") as lines, target.open("ab") as file:
            while block := lines.readlines(2**24):
                file.write(_TICKET_BUT_LAST_DIGIT.sub(b"", b"".join(block)))
    shutil.rmtree(logs)
    return rewritten


def _real(folder: Path) -> None:
    print("real logs:", _run(folder / "home", *CODING_LOGS))
    print(f"unchanged second run: {_command_seconds('run', '--home', folder / 'home'):.1f} s")


def _gigabyte(folder: Path) -> None:
    logs = folder / "logs"
    write_copies(logs, 10**9)
    bare, ours = [], []
    for turn in range(3):
        bare.append(_bare_seconds(logs))
        ours.append(_run(folder / f"home-{turn}", logs, last_stage="events"))
    median, peer = sorted(ours, key=lambda cost: cost.seconds)[1], statistics.median(bare)
    print("1 GB of real-shaped logs to events:", median)
    print(f"json.loads: {peer:.1f} s; netlift takes {median.seconds / peer:.2f} times as long")


def _month(folder: Path) -> None:
    _simulate(folder / "logs", _MONTH_SESSIONS, 30)
    print("17,500 sessions:", _run(folder / "home", folder / "logs"))
    print(f"netlift --help: {_command_seconds('--help'):.2f} s")
    print(f"leaderboard: {_command_seconds('leaderboard', '--home', folder / 'home'):.2f} s")


def _large(title: str, days: int, *, as_one_file: bool = False) -> Callable[[Path], None]:
    def scenario(folder: Path) -> None:
        _simulate(folder / "logs", 10 * _MONTH_SESSIONS, days)
        logs = _with_repeats(folder / "logs", as_one_file=as_one_file)
        print(f"175,000 sessions {title}:", _run(folder / "home", logs))
        print(f"json.loads: {_bare_seconds(logs):.1f} s")

    return scenario


def _large_distinct(folder: Path) -> None:
    _simulate(folder / "logs", 10 * _MONTH_SESSIONS, 30)
    print("175,000 sessions, all follow-ups distinct:", _run(folder / "home", folder / "logs"))


def _next_day(folder: Path) -> None:
    histories = {}
    for days in (30, 365):
        _simulate(folder / str(days), _DAY_SESSIONS * days, days)
        histories[days] = _with_repeats(folder / str(days))
        _run(folder / f"home-{days}", histories[days])
    costs: dict[int, list[Cost]] = {days: [] for days in histories}
    for day in (_LAST_DAY + timedelta(days=later) for later in (1, 2, 3)):
        for days, logs in histories.items():
            _simulate(logs / str(day), _DAY_SESSIONS, 1, day)
            costs[days].append(_run(folder / f"home-{days}"))
    for days, runs in costs.items():
        print(f"one more day on top of {days}:", sorted(runs, key=lambda cost: cost.seconds)[1])


_SCENARIOS = {
    "real": _real,
    "gigabyte": _gigabyte,
    "month": _month,
    "large": _large("in 30 files", 30),
    "one-file": _large("in one file", 30, as_one_file=True),
    "one-day": _large("in one day", 1),
    "next-day": _next_day,
}
# The classifier adds most of an hour.
_ON_REQUEST = {"large-distinct": _large_distinct}


def main() -> None:
    known = _SCENARIOS | _ON_REQUEST
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", help=", ".join(known))
    names = parser.parse_args().scenarios or list(_SCENARIOS)
    if unknown := set(names) - known.keys():
        parser.error(f"no scenario is called {min(unknown)}")
    for name in names:
        if name in ("real", "gigabyte") and not CODING_LOGS[0].is_dir():
            print(f"{name}: skipped, since ../shared/logs is absent")
            continue
        with tempfile.TemporaryDirectory() as folder:
            known[name](Path(folder))


if __name__ == "__main__":
    main()
