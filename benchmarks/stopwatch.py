"""Runs a netlift command and writes down the seconds that each part of it took."""

import json
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from netlift.cli import bars
from netlift.cli.main import main as run_command
from netlift.intent.classifier import Classifier
from netlift.progress import Advance
from quality_checks import gate


class _Stopwatch:
    """Time spent in a part that lies within another counts for the inner one alone."""

    def __init__(self) -> None:
        self.seconds: Counter[str] = Counter()
        self._open = ["orchestration and the rest"]
        self._since = time.perf_counter()

    def lap(self) -> None:
        now = time.perf_counter()
        self.seconds.update({self._open[-1]: now - self._since})
        self._since = now

    @contextmanager
    def part(self, name: str, _total: int = 0) -> Iterator[Advance]:
        self.lap()
        self._open.append(name)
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


def main(arguments: Sequence[str]) -> None:
    """The first argument is the file to write; the others are the command's."""
    watch = _Stopwatch()
    setattr(bars, "progress_bar", watch.part)  # noqa: B010 (mypy forbids the assignment)
    watch.time("gates", gate, "_failed_checks")
    for method in ("classify_turns", "classify_openers", "embed"):
        watch.time("classification", Classifier, method)
    status = run_command(arguments[1:])
    watch.lap()
    Path(arguments[0]).write_text(json.dumps(watch.seconds))
    sys.exit(status)
