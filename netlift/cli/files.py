"""Writing to a file that the user named."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from netlift.core.errors import InputError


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
