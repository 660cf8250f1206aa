"""Where a home keeps its files. Every write replaces a whole file, atomically."""

import os
import uuid
from collections.abc import Hashable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Protocol

from filelock import FileLock

from netlift.core.user_files import fsync_folder


class Store(Hashable, Protocol):
    """Files by key, a relative path with forward slashes."""

    def list(self, folder: str) -> dict[str, str]:
        """The keys directly under a folder, sorted, each with a token that changes with it."""

    def path(self, key: str) -> Path:
        """A file on this machine to read the key from."""

    def footer_path(self, key: str) -> Path:
        """As `path`, but the file need hold no more than the Parquet footer."""

    def read(self, key: str) -> bytes | None: ...

    def write(self, key: str, content: bytes) -> None: ...

    def publish(self, staged: Path, key: str) -> None:
        """Move a finished file into place."""

    def delete(self, key: str) -> None: ...

    def lock(self, name: str) -> AbstractContextManager[object]:
        """Exclusive among all who share the store; released if the holder dies."""


class LocalStore:
    def __init__(self, root: Path) -> None:
        self._root = root

    def list(self, folder: str) -> dict[str, str]:
        try:
            with os.scandir(self.path(folder)) as entries:
                visible = {entry.name: entry for entry in entries if entry.name[0] != "."}
        except (FileNotFoundError, NotADirectoryError):
            return {}
        found = {}
        for name, entry in sorted(visible.items()):
            with suppress(FileNotFoundError):
                stat = entry.stat()
                found[f"{folder}/{name}"] = f"{entry.inode()}-{stat.st_size}-{stat.st_mtime_ns}"
        return found

    def path(self, key: str) -> Path:
        return self._root / key

    def footer_path(self, key: str) -> Path:
        return self.path(key)

    def read(self, key: str) -> bytes | None:
        try:
            return self.path(key).read_bytes()
        except FileNotFoundError:
            return None

    def write(self, key: str, content: bytes) -> None:
        staged = self._root / "staging" / uuid.uuid4().hex
        staged.parent.mkdir(parents=True, exist_ok=True)
        try:
            staged.touch(mode=0o600)
            staged.write_bytes(content)
            self.publish(staged, key)
        finally:
            staged.unlink(missing_ok=True)

    def publish(self, staged: Path, key: str) -> None:
        # Flushed first, so that a power cut cannot leave the name on an empty file.
        with staged.open("rb+") as file:
            os.fsync(file.fileno())
        self.path(key).parent.mkdir(parents=True, exist_ok=True)
        staged.replace(self.path(key))
        fsync_folder(self.path(key).parent)

    def delete(self, key: str) -> None:
        self.path(key).unlink(missing_ok=True)

    def lock(self, name: str) -> FileLock:
        return FileLock(self._root / "locks" / f"{name}.lock")
