"""Reading and writing a file that the user named."""

import math
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from netlift.core.errors import InputError


def read_text(path: Path, encodings: Sequence[str] = ("utf_8", "utf_16")) -> str:
    """The text, in one of the encodings, or in any if none is given."""
    from charset_normalizer import from_path

    try:
        # No text is refused for looking garbled.
        text = from_path(path, threshold=math.inf, cp_isolation=list(encodings)).best()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if text is None:
        raise InputError(f"{path} is neither utf-8 nor utf-16 text")
    return str(text).removeprefix("\ufeff")


@contextmanager
def atomic_write(path: Path | None) -> Iterator[BinaryIO]:
    """Opens a file that replaces `path` once whole, in the same mode; for None, standard output."""
    if path is None:
        yield sys.stdout.buffer
        return
    if path.is_dir():
        raise InputError(f"{path} is a folder; --out needs the name of a file")
    if path.exists() and not path.is_file():
        # A pipe or a device cannot be replaced.
        with path.open("wb") as file:
            yield file
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with staged.open("wb") as file:
            if path.exists():
                shutil.copymode(path, staged)
            yield file
        staged.replace(path)
    finally:
        staged.unlink(missing_ok=True)


def fsync_folder(folder: Path) -> None:
    """Make a new name outlast a power cut, on systems that can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
