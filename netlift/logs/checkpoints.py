"""Links a file to a next one that begins with all of it, so that a reader need not start over.

Tools that save a session at each commit write such files.
"""

import io
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import BinaryIO

from netlift.logs.errors import Reject
from netlift.logs.files import LogFile
from netlift.logs.streams import HEAD_BYTES, MEGABYTE

_OPENING_BYTES = 256
# Two files are held in memory at once.
_MAX_BYTES = 32 * MEGABYTE


@dataclass
class Bookmark:
    """The end of a file, and what had been read by then. `state` is None until a reader sets it."""

    offset: int
    state: object = None
    lines: int = 0
    blank_lines: int = 0
    good_records: int = 0
    rejects: list[Reject] = field(default_factory=list)
    unknown: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Checkpoint(LogFile):
    """A file in memory. Its `start` is the `end` of the file before it."""

    content: bytes = field(default=b"", repr=False)
    start: Bookmark | None = field(default=None, repr=False)
    end: Bookmark | None = field(default=None, repr=False)

    def open(self) -> BinaryIO:
        return io.BytesIO(self.content)


def link_checkpoints(files: Sequence[LogFile]) -> Iterator[LogFile]:
    """The files, to be read in this order. Those that go on from one another are `Checkpoint`s."""
    start, ahead = None, b""
    for file, following in zip_longest(files, files[1:]):
        content, end = ahead if start else b"", None
        if following and _begin_alike(file, following):
            content, ahead = content or _content(file), _content(following)
            end = _end_within(content, ahead)
        if start or end:
            yield Checkpoint(file.path, file.size, file.fingerprint, (), content, start, end)
        else:
            yield file
        start = end


def opening_hash(file: LogFile) -> int | None:
    """A hash of the first bytes. None for a remote file, which would take a request."""
    if "://" in file.path:
        return None
    try:
        with file.open() as stream:
            return hash(stream.read(_OPENING_BYTES))
    except OSError:
        return None  # The reader reports it.


def _begin_alike(file: LogFile, following: LogFile) -> bool:
    # How a file is read follows from its head, so both must have the same one.
    if file.parts or following.parts or not HEAD_BYTES <= file.size <= following.size <= _MAX_BYTES:
        return False
    opening = opening_hash(file)
    return opening is not None and opening == opening_hash(following)


def _content(file: LogFile) -> bytes:
    """All the bytes; none if the file cannot be read, or is no longer of its listed size."""
    try:
        with file.open() as stream:
            content = stream.read(file.size + 1)
    except OSError:
        return b""
    return content if len(content) == file.size else b""


def _end_within(content: bytes, following: bytes) -> Bookmark | None:
    """Where `following` goes on, if `content` is whole lines of plain JSON that it begins with."""
    first_line = content[:HEAD_BYTES].partition(b"\n")[0].rstrip()
    if not (first_line.startswith(b'{"') and first_line.endswith(b"}")):
        return None
    if not following.startswith(content):
        return None
    end = len(content)
    if content.endswith(b"\n") or len(following) == end:
        return Bookmark(end)
    # The last line was saved without its line break.
    return Bookmark(end + 1) if following.startswith(b"}\n", end - 1) else None
