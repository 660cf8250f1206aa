"""Time and memory of whole runs, stage by stage.

python -m benchmarks.pipeline [SCENARIO...]
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from netlift.demo.simulate import simulate

_LAST_DAY = date(2026, 3, 31)
_MONTH_SESSIONS = 17_500
_REAL_LOGS = Path(__file__).parents[2] / "shared" / "logs"
_MEASURED_COMMAND = "import sys; from benchmarks.stopwatch import main; main(sys.argv[1:])"


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float
    parts: Counter[str]

    def __str__(self) -> str:
        parts = ", ".join(f"{name} {seconds:.1f}" for name, seconds in self.parts.items())
        return f"{self.seconds:.1f} s, {self.peak_mb:,.0f} MB ({parts})"


def _measure(home: Path, *arguments: str | Path) -> Cost:
    """One command in a process of its own, as a user runs it."""
    times = home.parent / "times.json"
    command = [sys.executable, "-c", _MEASURED_COMMAND, times, *arguments, "--home", home]
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"netlift {arguments[0]} failed")
    parts = Counter[str](json.loads(times.read_text()))
    return Cost(time.perf_counter() - started, usage.ru_maxrss / 1024, parts)


def _seconds(*arguments: str | Path) -> float:
    def once() -> float:
        started = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "netlift", *arguments], capture_output=True, check=True
        )
        return time.perf_counter() - started

    return sorted(once() for _ in range(3))[1]


def _simulated_run(
    folder: Path, sessions: int, days: int, *, is_distinct: bool = False, as_one_file: bool = False
) -> Cost:
    logs = folder / "logs"
    simulate(
        logs, sessions=sessions, days=days, last_day=_LAST_DAY, distinct_follow_ups=is_distinct
    )
    if as_one_file:
        with (folder / "all.jsonl").open("wb") as whole:
            for path in sorted(logs.iterdir()):
                whole.write(path.read_bytes())
        shutil.rmtree(logs)
        logs = folder / "all.jsonl"
    return _measure(folder / "home", "run", logs)


def _real(folder: Path) -> None:
    home = folder / "home"
    print("real logs:", _measure(home, "run", _REAL_LOGS / "claude-code", _REAL_LOGS / "codex"))
    print(f"unchanged second run: {_seconds('run', '--home', home):.1f} s")


def _month(folder: Path) -> None:
    print("17,500 sessions:", _simulated_run(folder, _MONTH_SESSIONS, 30, is_distinct=True))
    print(f"netlift --help: {_seconds('--help'):.2f} s")
    print(f"netlift leaderboard: {_seconds('leaderboard', '--home', folder / 'home'):.2f} s")


def _large(title: str, days: int, *, as_one_file: bool = False) -> Callable[[Path], None]:
    def scenario(folder: Path) -> None:
        cost = _simulated_run(folder, 10 * _MONTH_SESSIONS, days, as_one_file=as_one_file)
        print(f"175,000 sessions {title}:", cost)

    return scenario


def _next_day(folder: Path) -> None:
    per_day = 100
    for days in (30, 365):
        place = folder / str(days)
        _simulated_run(place, per_day * days, days)
        next_day = _LAST_DAY + timedelta(days=1)
        simulate(place / "logs" / "next", sessions=per_day, seed=1, days=1, last_day=next_day)
        print(f"one more day on top of {days}:", _measure(place / "home", "run"))


_SCENARIOS = {
    "real": _real,
    "month": _month,
    "large": _large("in 30 days", 30),
    "one-file": _large("in one file", 30, as_one_file=True),
    "one-day": _large("in one day", 1),
    "next-day": _next_day,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", metavar="|".join(_SCENARIOS))
    for name in parser.parse_args().scenarios or _SCENARIOS:
        with tempfile.TemporaryDirectory() as folder:
            _SCENARIOS[name](Path(folder))


if __name__ == "__main__":
    main()
