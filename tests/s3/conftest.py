"""A small S3 in memory, under the real client: requests are answered before they reach a socket."""

import hashlib
import io
import os
import threading
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

import boto3
import pytest
from botocore.awsrequest import AWSResponse
from urllib3 import HTTPResponse

from netlift.core import s3 as module

PAGE = 3


class MemoryS3:
    def __init__(self):
        self.objects = {}
        # The method, the key and the bytes sent back, of each request.
        self.requests = []
        # What goes wrong with the next requests: "busy", "conflict", "cut" or "unanswered".
        self.mishaps = []
        self.is_down = False
        self._turn = threading.Lock()

    def bytes_sent(self, suffix):
        return sum(size for _, key, size in self.requests if key.endswith(suffix))

    def answer(self, request, **_):
        url = urlsplit(request.url)
        bucket, _, key = unquote(url.path).lstrip("/").partition("/")
        with self._turn:
            mishap = self.mishaps.pop(0) if self.mishaps else None
            if self.is_down or mishap == "busy":
                status, body = _error(503, "SlowDown")
            elif mishap == "conflict" and request.method == "PUT":
                status, body = _error(409, "ConditionalRequestConflict")
            elif bucket != "bucket":
                status, body = _error(404, "NoSuchBucket")
            else:
                status, body = self._act(request, key, dict(parse_qsl(url.query)))
            if mishap == "unanswered":
                status, body = _error(500, "InternalError")
            headers = {"content-length": str(len(body)), "etag": self._etag(key) or ""}
            body = b"" if request.method == "HEAD" else body[: -1 if mishap == "cut" else None]
            self.requests.append((request.method, key, len(body)))
        raw = HTTPResponse(io.BytesIO(body), preload_content=False)
        return AWSResponse(request.url, status, headers, raw)

    def _act(self, request, key, query):
        headers = {k: v.decode() if isinstance(v, bytes) else v for k, v in request.headers.items()}
        if not key:
            return 200, self._listing(query).encode()
        if request.method in ("GET", "HEAD") and key not in self.objects:
            return _error(404, "NoSuchKey")
        is_taken = "If-None-Match" in headers and key in self.objects
        if is_taken or headers.get("If-Match") not in (None, self._etag(key)):
            return _error(412, "PreconditionFailed")
        if request.method == "PUT":
            self.objects[key] = request.body.read() if request.body else b""
        elif request.method == "DELETE":
            self.objects.pop(key, None)
        else:
            first, last = headers.get("Range", f"=0-{2**40}").partition("=")[2].split("-")
            return 200, self.objects[key][int(first) : int(last) + 1]
        return 200, b""

    def _listing(self, query):
        prefix = query.get("prefix", "")
        keys = [
            key
            for key in sorted(self.objects)
            if key.startswith(prefix)
            and key > query.get("continuation-token", "")
            and not ("delimiter" in query and "/" in key[len(prefix) :])
        ]
        page = "".join(
            f"<Contents><Key>{escape(key)}</Key><Size>{len(self.objects[key])}</Size>"
            f"<ETag>{self._etag(key)}</ETag></Contents>"
            for key in keys[:PAGE]
        )
        if len(keys) > PAGE:
            token = f"<NextContinuationToken>{escape(keys[PAGE - 1])}</NextContinuationToken>"
            page += f"<IsTruncated>true</IsTruncated>{token}"
        return f"<ListBucketResult>{page}</ListBucketResult>"

    def _etag(self, key):
        return key in self.objects and f'"{hashlib.md5(self.objects[key]).hexdigest()}"'


def _error(status, code):
    return status, f"<Error><Code>{code}</Code></Error>".encode()


@pytest.fixture
def s3(monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in {
        "ENDPOINT_URL": "http://127.0.0.1:9",
        "ACCESS_KEY_ID": "test",
        "SECRET_ACCESS_KEY": "test",
        "DEFAULT_REGION": "us-east-1",
        "EC2_METADATA_DISABLED": "true",
        "CONFIG_FILE": os.devnull,
        "SHARED_CREDENTIALS_FILE": os.devnull,
    }.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    server, session = MemoryS3(), boto3.Session()
    session.events.register("before-send.s3", server.answer)
    monkeypatch.setattr(boto3, "Session", lambda: session)
    monkeypatch.setattr("botocore.retries.standard.ExponentialBackoff.delay_amount", lambda *_: 0)
    module._connect.cache_clear()
    yield server
    module._connect.cache_clear()
