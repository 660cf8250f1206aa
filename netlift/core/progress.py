"""Progress of long work, silent unless the command line has installed a display, and notices."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

Advance = Callable[[int], None]
Display = Callable[[str, int], AbstractContextManager[Advance]]

_displays: list[Display] = []


@contextmanager
def shown_by(display: Display) -> Iterator[None]:
    _displays.append(display)
    try:
        yield
    finally:
        _displays.pop()


def notice(line: str) -> None:
    """Prints what a user must be told. Dagster keeps it with the step's standard error."""
    print(line, file=sys.stderr, flush=True)


def progress(title: str, total: int) -> AbstractContextManager[Advance]:
    """A context that yields a function, to call with each amount done."""
    if _displays and total:
        return _displays[-1](title, total)
    return nullcontext(lambda _amount: None)
