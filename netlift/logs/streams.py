"""Opens a file's content: decompressed, in UTF-8, with no byte order mark."""

import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import Any, BinaryIO

import zstandard

from netlift.logs.errors import UnreadableLog
from netlift.logs.files import LogFile
from netlift.settings.logs import LogSettings

MEGABYTE = 1 << 20
HEAD_BYTES = 1 << 16
# A compressed file may always expand to this, whatever its own size.
FREE_EXPANSION = 256 * MEGABYTE
CUT_STREAM = "compressed data is cut short or damaged"

_GZIP = b"\x1f\x8b"
_ZSTD = (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")
# NULs that a crash left, which would pass for UTF-16 or UTF-32.
_NUL_DAMAGE = re.compile(rb'\0{4}|\0\{"')


class _ChunkStream(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._rest:
            chunk = next(self._chunks, None)
            if chunk is None:
                return 0
            self._rest = memoryview(chunk)
        size = min(len(buffer), len(self._rest))
        buffer[:size] = self._rest[:size]
        self._rest = self._rest[size:]
        return size


@contextmanager
def open_content(
    file: LogFile, settings: LogSettings, on_damage: Callable[[str], None]
) -> Iterator[tuple[bytes, BinaryIO]]:
    """The first bytes of the content, and a stream of all of it."""
    with file.open() as stored:
        head = stored.read(HEAD_BYTES)
        stored.seek(0)
        stream = stored
        if head.startswith((_GZIP, *_ZSTD)):
            limit = expansion_limit(file, settings)
            head, stream = _with_head(_decompress(stored, head, limit, on_damage))
        encoding = json.detect_encoding(head)
        if not encoding.startswith("utf-8") and not _NUL_DAMAGE.search(head[:8]):
            text = codecs.iterdecode(_chunks(stream), encoding, "replace")
            head, stream = _with_head(map(str.encode, text))
        if head.startswith(codecs.BOM_UTF8):
            head = head[len(stream.read(len(codecs.BOM_UTF8))) :]
        yield head, stream


def expansion_limit(file: LogFile, settings: LogSettings) -> int:
    """The bytes to which a compressed file may expand."""
    return max(FREE_EXPANSION, file.size * settings.max_expansion)


def decode_text(data: bytes) -> str:
    """Decodes UTF-8, else Windows-1252 unless the bytes look like damaged UTF-8."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        is_damaged = b"\xff" in data or not data.decode(errors="ignore").isascii()
        return data.decode("utf-8" if is_damaged else "cp1252", "replace")


def _chunks(stream: BinaryIO) -> Iterator[bytes]:
    return iter(partial(stream.read, HEAD_BYTES), b"")


def _with_head(chunks: Iterator[bytes]) -> tuple[bytes, BinaryIO]:
    rest = _chunks(io.BufferedReader(_ChunkStream(chunks)))
    head = next(rest, b"")
    return head, io.BufferedReader(_ChunkStream(chain([head], rest)), HEAD_BYTES)


def _decompress(
    stored: BinaryIO, head: bytes, limit: int, on_damage: Callable[[str], None]
) -> Iterator[bytes]:
    reader = (
        gzip.GzipFile(fileobj=stored)
        if head.startswith(_GZIP)
        else zstandard.ZstdDecompressor().stream_reader(stored, read_across_frames=True)
    )
    size = 0
    try:
        while chunk := reader.read1(HEAD_BYTES):
            size += len(chunk)
            if size > limit:
                raise UnreadableLog(
                    f"it expands to more than {limit // MEGABYTE} MB; "
                    "decompress it yourself, or raise logs.max_expansion"
                )
            yield chunk
    except (EOFError, gzip.BadGzipFile, zlib.error, zstandard.ZstdError):
        if not size:
            raise UnreadableLog("its compressed data is damaged; copy it again") from None
        on_damage(CUT_STREAM)
