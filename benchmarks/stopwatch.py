"""Runs a netlift command and writes down the seconds that each part of it took.

python -m benchmarks.stopwatch TIMES_FILE LAST_STAGE COMMAND...
"""

import json
import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from netlift.cli import building
from netlift.cli.main import main as run_command
from netlift.core.progress import Advance
from netlift.intent.classifier import Classifier
from netlift.report import page
from netlift.stages import purge
from netlift.stages.registry import STAGES
from quality_checks import gate

ORCHESTRATION, GATES, CLASSIFICATION = "orchestration and the rest", "gates", "classification"


class _Stopwatch:
    """Time spent in a part that lies within another counts for the inner one alone."""

    def __init__(self, times: Path, last_stage: str) -> None:
        self._times, self._last = times, last_stage
        self.seconds: Counter[str] = Counter()
        self._open = [ORCHESTRATION]
        self._since = time.perf_counter()

    def lap(self) -> None:
        now = time.perf_counter()
        self.seconds.update({self._open[-1]: now - self._since})
        self._since = now

    def save(self) -> None:
        self.lap()
        self._times.write_text(json.dumps(self.seconds))

    @contextmanager
    def part(self, name: str, _total: int = 0) -> Iterator[Advance]:
        if self._last in self.seconds and name in STAGES and name != self._last:
            self.save()
            os._exit(0)
        self.lap()
        self._open.append("session_index" if name.startswith("Indexing") else name)
        try:
            yield lambda _amount: None
        finally:
            self.lap()
            self._open.pop()

    def time(self, name: str, owner: object, function_name: str) -> None:
        function: Callable[..., Any] = getattr(owner, function_name)
        setattr(owner, function_name, _within(self, name, function))


def _within(watch: _Stopwatch, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    def timed(*args: Any, **kwargs: Any) -> Any:
        with watch.part(name):
            return function(*args, **kwargs)

    return timed


def main() -> None:
    times, last_stage, *command = sys.argv[1:]
    watch = _Stopwatch(Path(times), last_stage)
    setattr(building, "progress_bar", watch.part)  # noqa: B010 (mypy forbids the assignment)
    watch.time(GATES, gate, "_failed_checks")
    watch.time("session_index", purge, "update_index")
    watch.time("report", page, "render_report")
    watch.time("leaderboard", building, "show_stored_leaderboard")
    for method in ("classify_turns", "classify_openers", "classify_kinds", "embed"):
        watch.time(CLASSIFICATION, Classifier, method)
    status = run_command(command)
    watch.save()
    sys.exit(status)


if __name__ == "__main__":
    main()
