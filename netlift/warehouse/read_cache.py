"""Local copies of remote files, by key and version. The least recently used are evicted."""

import os
import shutil
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from netlift.core.errors import NetliftError
from netlift.core.fingerprints import digest

# A query may open a file long after it was given the path.
_MIN_AGE_SECONDS = 3600


class ReadCache:
    def __init__(self, folder: Path, max_bytes: int) -> None:
        self._folder, self._max_bytes = folder, max_bytes
        self._bytes_until_eviction = 0

    def path_for(self, key: str, version: str) -> Path:
        """Where the copy belongs. It keeps the file's name, by which queries know a part file."""
        return self._folder / digest(key, version) / key.rpartition("/")[2]

    def fetch(self, key: str, version: str, write: Callable[[BinaryIO], object]) -> Path:
        """The copy's path, marked as used. `write` makes the copy if there is none."""
        path = self.path_for(key, version)
        with suppress(FileNotFoundError):
            os.utime(path)
            return path
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(uuid.uuid4().hex)
        try:
            with partial.open("wb") as file:
                write(file)
                self._bytes_until_eviction -= file.tell()
                # Else a power cut could leave a damaged copy of a sound file.
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        if self._bytes_until_eviction < 0:
            self._evict()
            self._bytes_until_eviction = self._max_bytes // 20
        return path

    def _evict(self) -> None:
        copies = []
        for path in self._folder.glob("*/*"):
            with suppress(FileNotFoundError):
                status = path.stat()
                copies.append((status.st_mtime, status.st_size, path))
        excess = sum(size for _, size, _ in copies) - self._max_bytes
        for used_at, size, path in sorted(copies):
            if excess <= 0 or used_at > time.time() - _MIN_AGE_SECONDS:
                return
            path.unlink(missing_ok=True)
            with suppress(OSError):
                path.parent.rmdir()
            excess -= size


def erase_cache(cache_dir: Path) -> None:
    """Delete a home's caches, or name a file that may not be deleted."""

    # Other errors come from processes that empty or fill the cache at the same time.
    def report(_function: object, path: str, error: tuple[Any, BaseException, Any]) -> None:
        if isinstance(error[1], PermissionError):
            raise NetliftError(
                f"cannot delete {path}, which may hold erased sessions: {error[1].strerror}. "
                f"Delete {cache_dir} as its owner, and run the command again."
            )

    shutil.rmtree(cache_dir, onerror=report)


def empty_if_outdated(cache_dir: Path, erasure: bytes) -> None:
    """Empty this machine's caches if something was erased, anywhere, since they were begun."""
    mark = cache_dir / "erasure"
    if (mark.read_bytes() if mark.exists() else b"") != erasure:
        erase_cache(cache_dir)
        cache_dir.mkdir(parents=True, exist_ok=True)
        mark.write_bytes(erasure)
