"""Finding log files. Readers touch a file only through `LogFile`."""

import hashlib
import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from netlift.core.errors import InputError

HOME_MARKER = "netlift-home.json"
# SQLite keeps a database's latest commits, and its readers' locks, in files beside it.
WAL_SUFFIX = "-wal"
_SQLITE_SUFFIXES = (WAL_SUFFIX, "-shm")
_SKIPPED_FOLDERS = frozenset({".git", "node_modules", ".venv"})
# Some agents spread a session over a leading file and others: the OpenHands SDK over the folder
# beside it, and Cline over these files.
_PARTS = {
    "base_state.json": ("events",),
    "api_conversation_history.json": (
        "ui_messages.json",
        "task_metadata.json",
        "history_item.json",
    ),
}


@dataclass(frozen=True)
class LogFile:
    """A local file. Other storage overrides `open`."""

    path: str
    size: int
    fingerprint: str
    # Further files of the same log, read after this one. `size` and `fingerprint` cover them.
    parts: tuple["LogFile", ...] = ()

    def open(self) -> BinaryIO:
        """A seekable stream of the bytes as stored."""
        return Path(self.path).open("rb", buffering=1 << 17)


def list_files(root: str) -> list[LogFile]:
    """The regular files at or under `root`, in sorted order."""
    try:
        status = Path(root).stat()
        if stat.S_ISDIR(status.st_mode):
            os.scandir(root).close()
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{root}: no such file or folder") from None
    except OSError as error:
        raise InputError(f"{root}: cannot be read ({error.strerror})") from None
    if stat.S_ISREG(status.st_mode):
        return [_with_wal(_describe(root, status))]
    if not stat.S_ISDIR(status.st_mode):
        raise InputError(f"{root}: is a pipe or a device; save the log to a file first")
    return join_parts(_join_databases(sorted(_walk(root, status), key=lambda file: file.path)))


def join_parts(files: list[LogFile]) -> list[LogFile]:
    """Make one log of the files over which a session is spread."""
    parts: dict[str, list[LogFile]] = {}
    owners: dict[Path, list[LogFile]] = {}
    for file in files:
        if file.path.endswith(tuple(_PARTS)) and (names := _PARTS.get(Path(file.path).name)):
            found = parts[file.path] = []
            owners |= {Path(file.path).with_name(name): found for name in names}
    if not parts:
        return files
    logs: list[LogFile] = []
    for file in files:
        path = Path(file.path)
        owners.get(path, owners.get(path.parent, logs)).append(file)
    return [_with_parts(log, parts[log.path]) if log.path in parts else log for log in logs]


def _with_parts(leader: LogFile, parts: list[LogFile]) -> LogFile:
    files = (leader, *parts)
    digest = hashlib.sha256(" ".join(file.fingerprint for file in files).encode()).hexdigest()
    size = sum(file.size for file in files)
    return replace(leader, size=size, fingerprint=digest[:32], parts=tuple(parts))


def _join_databases(files: list[LogFile]) -> list[LogFile]:
    """Makes one file of a SQLite database and the files that it keeps while it is open."""
    paths = {file.path for file in files}
    beside = {path for path in paths if path.endswith(_SQLITE_SUFFIXES) and path[:-4] in paths}
    return [
        _with_wal(file) if file.path + WAL_SUFFIX in beside else file
        for file in files
        if file.path not in beside
    ]


def _with_wal(file: LogFile) -> LogFile:
    wal = f"{Path(file.path).resolve()}{WAL_SUFFIX}"
    try:
        recent = _describe(wal, Path(wal).stat())
    except OSError:
        return file
    fingerprint = f"{file.fingerprint}+{recent.fingerprint}"
    return LogFile(file.path, file.size + recent.size, fingerprint) if recent.size else file


def _describe(path: str, status: os.stat_result) -> LogFile:
    return LogFile(path, status.st_size, f"{status.st_size}-{status.st_mtime_ns}")


def _walk(root: str, root_status: os.stat_result) -> Iterator[LogFile]:
    seen = {(root_status.st_dev, root_status.st_ino)}
    folders = [root]
    while folders:
        folder = folders.pop()
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:
            # Listed so that opening it fails and the user hears of it.
            yield LogFile(folder, 0, "unreadable")
            continue
        if any(entry.name == HOME_MARKER for entry in entries):
            continue
        for entry in entries:
            try:
                status = Path(entry.path).stat()
            except OSError:
                yield LogFile(entry.path, 0, "unreadable")
                continue
            if stat.S_ISREG(status.st_mode):
                yield _describe(entry.path, status)
            elif stat.S_ISDIR(status.st_mode) and entry.name not in _SKIPPED_FOLDERS:
                identity = (status.st_dev, status.st_ino)
                if identity not in seen:
                    seen.add(identity)
                    folders.append(entry.path)
