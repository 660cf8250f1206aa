"""Log files under an s3:// prefix. They are streamed, so raw text never reaches a disk."""

import io
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import BinaryIO

from netlift.core.errors import InputError
from netlift.core.s3 import SCHEME, Bucket, ObjectReader, StoredObject
from netlift.logs.files import LogFile, join_parts

_BYTES_A_REQUEST = 8 * 2**20
_WAREHOUSE_MARK = "warehouse/format.json"


@dataclass(frozen=True)
class S3File(LogFile):
    bucket: Bucket = field(kw_only=True)
    stored: StoredObject = field(kw_only=True)

    def open(self) -> BinaryIO:
        buffer_size = min(self.stored.size + 1, _BYTES_A_REQUEST)
        return io.BufferedReader(ObjectReader(self.bucket, self.stored), buffer_size)


def require_s3_files(url: str) -> list[LogFile]:
    """As `list_s3_files`, but raises InputError if the address cannot be listed or is empty."""
    try:
        files = list_s3_files(url)
    except OSError as error:
        raise InputError(f"{url}: cannot be listed ({error.strerror})") from None
    if not files:
        raise InputError(f"{url}: no such object or prefix")
    return files


def list_s3_files(url: str) -> list[LogFile]:
    """The object at `url` and those under it, sorted, but for those of a netlift warehouse."""
    bucket, key = Bucket.from_url(url)
    found = list(bucket.list(f"{key}/" if key else "", recursive=True))
    if key and not found:
        found = [stored for stored in bucket.list(key, recursive=False) if stored.key == key]
    warehouses = tuple(
        stored.key.removesuffix(_WAREHOUSE_MARK)
        for stored in found
        if PurePosixPath(stored.key).match(_WAREHOUSE_MARK)
    )
    return join_parts(
        [_describe(bucket, s) for s in sorted(found) if not s.key.startswith(warehouses)]
    )


def _describe(bucket: Bucket, stored: StoredObject) -> LogFile:
    path = f"{SCHEME}{bucket.name}/{stored.key}"
    return S3File(path, stored.size, f"{stored.size}-{stored.etag}", bucket=bucket, stored=stored)
