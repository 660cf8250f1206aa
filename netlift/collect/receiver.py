"""OTLP over HTTP. A request is answered once its events are durable."""

import asyncio
import hmac
import ipaddress
import time
from collections.abc import Callable
from contextlib import suppress

from google.rpc.status_pb2 import Status
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from netlift.collect import otlp
from netlift.collect.batches import Batch, rejected_batch
from netlift.collect.inbox_writer import InboxWriter
from netlift.core.errors import NetliftError
from netlift.settings.config import Config

# Requests that arrive meanwhile share a batch, which bounds the number of files.
_SECONDS_BETWEEN_BATCHES = 1.0
# Bodies are held in memory until they are stored.
_LARGEST_BODIES_HELD = 8


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class _SharedBatches:
    def __init__(self, inbox: InboxWriter) -> None:
        self._inbox = inbox
        self._waiting: list[Batch] = []
        self._next: asyncio.Task[None] | None = None
        self._writing = asyncio.Lock()
        self._not_before = 0.0

    async def write(self, batch: Batch) -> None:
        self._waiting.append(batch)
        self._next = self._next or asyncio.create_task(self._write_waiting())
        await asyncio.shield(self._next)

    async def _write_waiting(self) -> None:
        async with self._writing:
            await asyncio.sleep(self._not_before - time.monotonic())
            self._not_before = time.monotonic() + _SECONDS_BETWEEN_BATCHES
            batches, self._waiting, self._next = self._waiting, [], None
            await asyncio.to_thread(self._inbox.write, batches)


class Receiver:
    def __init__(
        self, config: Config, inbox: InboxWriter, token: str | None, warn: Callable[[str], None]
    ) -> None:
        self._settings, self._token, self._warn = config.logs, token, warn
        self._batches = _SharedBatches(inbox)
        self._max_bytes = config.collect.max_body_mb * 2**20
        self._bytes_held = 0
        self._reading = asyncio.Lock()
        self.app = Starlette(routes=[Route("/v1/{signal}", self._answer, methods=["POST"])])

    async def _answer(self, request: Request) -> Response:
        media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        try:
            self._check_request(request, media_type)
            answer = await self._store(request, media_type)
        except HTTPException as error:
            return _error_response(error.status_code, error.detail, media_type)
        except ClientDisconnect:
            return _error_response(400, "the body is cut short", media_type)
        except (NetliftError, OSError) as error:
            self._warn(f"A request could not be stored, and is to be sent again: {error}")
            return _error_response(503, "it could not be stored; send it again", media_type)
        return Response(answer, media_type=media_type)

    def _check_request(self, request: Request, media_type: str) -> None:
        if self._token:
            scheme, _, given = request.headers.get("authorization", "").partition(" ")
            is_known = hmac.compare_digest(given.encode("latin-1"), self._token.encode())
            if scheme.lower() != "bearer" or not is_known:
                raise HTTPException(401, "send the header Authorization: Bearer TOKEN")
        elif not is_loopback(request.url.hostname or ""):
            # A web page can reach the loopback address under a name of its own.
            raise HTTPException(403, "with no token, the collector answers only as localhost")
        if request.path_params["signal"] not in otlp.SIGNALS:
            raise HTTPException(404, "only /v1/traces and /v1/logs are collected")
        if media_type not in (otlp.PROTOBUF, otlp.JSON):
            raise HTTPException(415, f"the content type is neither {otlp.PROTOBUF} nor {otlp.JSON}")

    async def _store(self, request: Request, media_type: str) -> bytes:
        """Stores the request's events, and returns the body of the response."""
        body = bytearray()
        try:
            async for chunk in request.stream():
                self._hold(body, chunk)
            # One at a time, since each may swell to the limit.
            async with self._reading:
                encoding = request.headers.get("content-encoding", "").strip().lower()
                content = await asyncio.to_thread(
                    otlp.decompressed, bytes(body), encoding, self._max_bytes
                )
                self._release(body)
                self._hold(body, content)
                signal = request.path_params["signal"]
                batch, answer = await asyncio.to_thread(
                    otlp.read_request, content, signal, media_type, self._settings
                )
            if batch and (batch.events or batch.rejects):
                await self._batches.write(batch)
        except HTTPException as error:
            if error.status_code != 503:
                # The sender will drop it, so this is its only trace.
                with suppress(NetliftError, OSError):
                    await self._batches.write(rejected_batch(bytes(body), error.detail))
            raise
        finally:
            self._release(body)
        return answer

    def _hold(self, body: bytearray, chunk: bytes) -> None:
        if len(body) + len(chunk) > self._max_bytes:
            raise otlp.too_large(self._max_bytes)
        if self._bytes_held + len(chunk) > _LARGEST_BODIES_HELD * self._max_bytes:
            raise HTTPException(503, "the collector is busy; send it again")
        body += chunk
        self._bytes_held += len(chunk)

    def _release(self, body: bytearray) -> None:
        self._bytes_held -= len(body)
        body.clear()


def _error_response(status_code: int, reason: str, media_type: str) -> Response:
    """An error whose body is a google.rpc.Status, as the protocol asks."""
    if media_type != otlp.PROTOBUF:
        return JSONResponse({"message": reason}, status_code)
    status = Status(message=reason).SerializeToString()
    return Response(status, status_code, media_type=media_type)
