"""A store on S3. An object appears whole or not at all, so a write needs no rename."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import BinaryIO

from netlift.core.s3 import Bucket, ObjectReader, StoredObject
from netlift.warehouse.lease import Lease
from netlift.warehouse.read_cache import ReadCache

_BYTES_PER_REQUEST = 16 * 2**20
_USUAL_FOOTER_BYTES = 2**15
# A Parquet file ends with the length of its footer and a mark, four bytes each.
_TRAILER_BYTES = 8
# A recent listing tells the versions of files, which spares a request for each.
_LISTING_TTL_SECONDS = 30

_Copy = Callable[[ObjectReader, BinaryIO], object]


@dataclass(frozen=True)
class S3Store:
    bucket: Bucket
    prefix: str
    cache: ReadCache = field(compare=False)
    lease_seconds: float
    _listed: dict[str, tuple[StoredObject, float]] = field(default_factory=dict, compare=False)
    _leases: set[Lease] = field(default_factory=set, compare=False)

    def list(self, folder: str) -> dict[str, str]:
        now = time.monotonic()
        start = len(self._remote(""))
        found = sorted(self.bucket.list(self._remote(f"{folder}/"), recursive=False))
        self._listed.update({stored.key[start:]: (stored, now) for stored in found})
        return {stored.key[start:]: stored.etag for stored in found}

    def path(self, key: str) -> Path:
        return self._local_copy(key, "", partial(shutil.copyfileobj, length=_BYTES_PER_REQUEST))

    def footer_path(self, key: str) -> Path:
        return self._local_copy(key, ".footer", _copy_footer)

    def read(self, key: str) -> bytes | None:
        try:
            return self.bucket.get(self._remote(key))[0]
        except FileNotFoundError:
            return None

    def write(self, key: str, content: bytes) -> None:
        self.bucket.put(self._before_write(key), content)

    def publish(self, staged: Path, key: str) -> None:
        self.bucket.upload(staged, self._before_write(key))
        staged.unlink()

    def delete(self, key: str) -> None:
        self.bucket.delete(self._before_write(key))

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        with Lease(self.bucket, self._remote(f"locks/{name}"), self.lease_seconds) as lease:
            self._leases.add(lease)
            try:
                yield
            finally:
                self._leases.remove(lease)

    def _remote(self, key: str) -> str:
        return f"{self.prefix}/{key}" if self.prefix else key

    def _before_write(self, key: str) -> str:
        for lease in tuple(self._leases):
            lease.check()
        self._listed.pop(key, None)
        return self._remote(key)

    def _local_copy(self, key: str, suffix: str, copy: _Copy) -> Path:
        """The path of a cached copy. No file is there if the key does not exist."""
        while True:
            try:
                stored = self._version(key)
                write = partial(copy, ObjectReader(self.bucket, stored))
                return self.cache.fetch(stored.key + suffix, stored.etag, write)
            except FileExistsError:
                self._listed.pop(key, None)  # it was replaced meanwhile
            except FileNotFoundError as error:
                if not str(error.filename).endswith(self._remote(key)):
                    raise
                return self.cache.path_for(key, "missing")

    def _version(self, key: str) -> StoredObject:
        stored, listed_at = self._listed.get(key, (None, 0.0))
        if stored and time.monotonic() - listed_at < _LISTING_TTL_SECONDS:
            return stored
        return self.bucket.describe(self._remote(key))


def _copy_footer(remote: ObjectReader, local: BinaryIO) -> None:
    remote.seek(-_USUAL_FOOTER_BYTES, os.SEEK_END)
    tail = remote.readall()
    # With room for the mark that a file begins with, which readers count on.
    wanted = int.from_bytes(tail[-_TRAILER_BYTES:-4], "little") + _TRAILER_BYTES + 4
    if wanted > len(tail) and tail.endswith(b"PAR1"):
        remote.seek(-wanted, os.SEEK_END)
        tail = remote.readall()
    local.write(tail[-wanted:])
