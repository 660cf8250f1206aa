"""Failures of storage and of stages, told without any of the data."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from polars.exceptions import PanicException

from netlift.errors import NetliftError


class DamagedFile(NetliftError):
    def __init__(self, key: str) -> None:
        super().__init__(key)
        self.key = key

    def __str__(self) -> str:
        return f"{self.key} is damaged. Restore it from a backup."


def describe_crash(error: BaseException) -> str:
    """The type and place of an unexpected error. Its message may quote a log, so it is left out."""
    frames = traceback.extract_tb(error.__traceback__)
    package = str(Path(__file__).parents[1])
    frame = next((f for f in reversed(frames) if f.filename.startswith(package)), frames[-1])
    return f"{type(error).__name__} in {Path(frame.filename).name}, line {frame.lineno}"


@contextmanager
def withholding_data() -> Iterator[None]:
    """Let through only errors whose message is known to hold no session text."""
    try:
        yield
    except (NetliftError, OSError):
        raise
    except (Exception, PanicException) as error:
        crash = describe_crash(error)
    else:
        return
    # Raised out here, so that the original does not travel along as its context.
    raise NetliftError(f"unexpected {crash}") from None
