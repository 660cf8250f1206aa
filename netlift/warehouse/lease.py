"""A lock on S3: an object that is taken and renewed by conditional writes."""

import random
import threading
import time
import uuid
from contextlib import suppress
from typing import Self

from netlift.core.errors import NetliftError
from netlift.core.s3 import Bucket

_FREE = b"free"
_RENEWALS_PER_LEASE = 6
_POLL_SECONDS = 0.25


class Lease:
    """It expires once a waiter has seen it unchanged for `seconds`, so clocks need not agree."""

    def __init__(self, bucket: Bucket, key: str, seconds: float) -> None:
        self._bucket, self._key, self._seconds = bucket, key, seconds
        self._holder = uuid.uuid4().hex.encode()
        self._etag = ""
        self._renewed_at = 0.0
        self._is_released = threading.Event()
        self._renewer = threading.Thread(target=self._keep_renewing, daemon=True)

    def __enter__(self) -> Self:
        watched, since = "", 0.0
        while True:
            content, etag = self._read()
            if etag != watched:
                watched, since = etag, time.monotonic()
            is_open = content.startswith(_FREE) or time.monotonic() - since > self._seconds
            # Writes that keep conflicting mean rivals, for whom a lock waits.
            with suppress(BlockingIOError):
                if is_open and self._replace(etag, self._holder):
                    self._renewer.start()
                    return self
            time.sleep(_POLL_SECONDS * random.uniform(0.5, 1.5))

    def __exit__(self, *_: object) -> None:
        self._is_released.set()
        self._renewer.join()
        # If this fails, the lease runs out by itself.
        with suppress(OSError):
            self._replace(self._etag, _FREE)

    def check(self) -> None:
        """Raise if under a third of the lease is left, the time allowed for a write to arrive."""
        if time.monotonic() - self._renewed_at > self._seconds * 2 / 3:
            raise NetliftError(
                f"the lock {self._key} could not be renewed in time, so the work stopped. Run it "
                "again; if the storage is often this slow, raise storage.lease_seconds."
            )

    def _keep_renewing(self) -> None:
        while not self._is_released.wait(self._seconds / _RENEWALS_PER_LEASE):
            with suppress(OSError):
                if not self._replace(self._etag, self._holder):
                    self._renewed_at = float("-inf")
                    return

    def _read(self) -> tuple[bytes, str]:
        try:
            return self._bucket.get(self._key)
        except FileNotFoundError:
            return _FREE, ""

    def _replace(self, etag: str, state: bytes) -> bool:
        began = time.monotonic()
        # An ETag is a hash of the content, so no content is ever written twice.
        content = b"%s %s" % (state, uuid.uuid4().hex.encode())
        condition = {"IfMatch": etag} if etag else {"IfNoneMatch": "*"}
        try:
            self._etag = self._bucket.put(self._key, content, **condition)
        except (FileExistsError, FileNotFoundError):
            # A write of ours may have arrived though its answer did not.
            found, found_etag = self._read()
            is_ours = found.startswith(self._holder) and found_etag != etag
            return is_ours and self._replace(found_etag, state)
        self._renewed_at = began
        return True
