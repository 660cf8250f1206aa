"""Progress on standard error: bars on a terminal, a line a step elsewhere."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from netlift.cli.output import say
from netlift.core.progress import Advance


@contextmanager
def progress_bar(title: str, total: int) -> Iterator[Advance]:
    if not sys.stderr.isatty():
        say(f"{title}...")
        yield lambda _amount: None
        return
    columns = TextColumn(f"{title:<18}"), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task(title, total=total)
        yield lambda amount: bar.advance(task, amount)
