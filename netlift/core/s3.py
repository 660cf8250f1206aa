"""Requests to S3-compatible storage. Endpoint, region and keys come from the AWS variables."""

import errno
import io
import os
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

from netlift.core.errors import InputError
from netlift.core.extras import require_extra

SCHEME = "s3://"

_ATTEMPTS = 6
_CONFLICT_SECONDS = 0.02
_ERROR_NUMBERS = {
    **dict.fromkeys(("NoSuchKey", "404"), errno.ENOENT),
    **dict.fromkeys(("PreconditionFailed", "412"), errno.EEXIST),
    # Status 409: another request was under way. It says nothing of the condition.
    **dict.fromkeys(("ConditionalRequestConflict", "OperationAborted", "409"), errno.EAGAIN),
    **dict.fromkeys(("AccessDenied", "403", "InvalidAccessKeyId"), errno.EACCES),
}


class StoredObject(NamedTuple):
    key: str
    size: int
    etag: str


class Bucket(NamedTuple):
    """An S3 bucket. Raises OSError: FileNotFoundError, or FileExistsError on a condition."""

    name: str

    @classmethod
    def from_url(cls, url: str) -> tuple[Self, str]:
        """The bucket of s3://BUCKET/KEY, and the key."""
        name, _, key = url.removeprefix(SCHEME).partition("/")
        if not url.startswith(SCHEME) or not name:
            raise InputError(f"{url}: remote storage is written as s3://BUCKET/PREFIX")
        require_extra("s3", url)
        return cls(name), key.strip("/")

    def list(self, prefix: str, *, recursive: bool) -> Iterator[StoredObject]:
        options = {} if recursive else {"Delimiter": "/"}
        with self._client(prefix) as client:
            pages = client.get_paginator("list_objects_v2")
            for page in pages.paginate(Bucket=self.name, Prefix=prefix, **options):
                for found in page.get("Contents", ()):
                    # Consoles show a folder by an empty object.
                    if not found["Key"].endswith("/"):
                        yield StoredObject(found["Key"], found["Size"], found["ETag"])

    def describe(self, key: str) -> StoredObject:
        with self._client(key) as client:
            found = client.head_object(Bucket=self.name, Key=key)
        return StoredObject(key, found["ContentLength"], found["ETag"])

    def get(self, key: str, **conditions: str) -> tuple[bytes, str]:
        """The content and its ETag."""
        with self._client(key) as client:
            from botocore.exceptions import BotoCoreError

            # The client retries a request, but not a body that breaks off.
            attempts = 0
            while True:
                response = client.get_object(Bucket=self.name, Key=key, **conditions)
                try:
                    return response["Body"].read(), response["ETag"]
                except BotoCoreError:
                    attempts += 1
                    if attempts == _ATTEMPTS:
                        raise
                    time.sleep(0.1 * 2**attempts)

    def put(self, key: str, content: bytes, **conditions: str) -> str:
        """Writes an object, and returns its ETag. BlockingIOError if S3 keeps answering 409."""
        # The client does not retry that status.
        for attempt in range(_ATTEMPTS - 1):
            with suppress(BlockingIOError):
                return self._put_once(key, content, conditions)
            time.sleep(random.uniform(0, _CONFLICT_SECONDS * 2**attempt))
        return self._put_once(key, content, conditions)

    def _put_once(self, key: str, content: bytes, conditions: dict[str, str]) -> str:
        with self._client(key) as client:
            response = client.put_object(Bucket=self.name, Key=key, Body=content, **conditions)
        return str(response["ETag"])

    def upload(self, path: Path, key: str) -> None:
        """Uploads a file, in parts if it is large. The object appears only when whole."""
        with self._client(key) as client, path.open("rb") as file:
            client.upload_fileobj(file, self.name, key)

    def delete(self, key: str) -> None:
        with self._client(key) as client:
            client.delete_object(Bucket=self.name, Key=key)

    @contextmanager
    def _client(self, key: str) -> Iterator[Any]:
        from botocore.exceptions import BotoCoreError, ClientError

        url = f"{SCHEME}{self.name}/{key}"
        settings = tuple(item for item in os.environ.items() if item[0].startswith("AWS_"))
        try:
            yield _connect(settings)
        except ClientError as error:
            code = error.response.get("Error", {}).get("Code", "no reason")
            raise OSError(_ERROR_NUMBERS.get(code, errno.EIO), f"S3 answered {code}", url) from None
        except BotoCoreError as error:
            # Its message may hold the object's whole path, and reasons are stored.
            raise OSError(errno.EIO, f"S3 failed with {type(error).__name__}", url) from None


@lru_cache(maxsize=1)
def _connect(_settings: object) -> Any:
    import boto3
    from botocore.config import Config

    try:
        attempts = int(os.environ.get("AWS_MAX_ATTEMPTS", _ATTEMPTS))
        retries = {"mode": "standard", "total_max_attempts": attempts}
        return boto3.Session().client("s3", config=Config(retries=retries, connect_timeout=10))
    except ValueError as error:
        raise InputError(f"an AWS_ variable is wrong: {error}") from None


class ObjectReader(io.RawIOBase):
    """One version of an object, read by ranges. FileExistsError if it is replaced meanwhile."""

    def __init__(self, bucket: Bucket, stored: StoredObject) -> None:
        self._bucket, self._stored = bucket, stored
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._stored.size)[whence])
        return self._position

    def readall(self) -> bytes:
        return self.read(max(0, self._stored.size - self._position)) or b""

    def readinto(self, buffer: Any) -> int:
        end = min(self._position + len(buffer), self._stored.size)
        if end <= self._position:
            return 0
        content, _ = self._bucket.get(
            self._stored.key, Range=f"bytes={self._position}-{end - 1}", IfMatch=self._stored.etag
        )
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)
