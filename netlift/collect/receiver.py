"""OTLP over HTTP. A request is answered once its events are durable."""

import asyncio
import hmac
import ipaddress
import time
from collections.abc import Callable
from contextlib import suppress

from google.rpc.status_pb2 import Status
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from netlift.collect import otlp
from netlift.collect.batches import Batch, rejected_batch
from netlift.collect.inbox_writer import InboxWriter
from netlift.collect.otlp import Refusal
from netlift.core.errors import NetliftError
from netlift.settings.config import Config

# Requests that arrive meanwhile share a batch, which bounds the number of files.
_SECONDS_BETWEEN_BATCHES = 1.0
# Bodies are held in memory until they have landed.
_LARGEST_BODIES_HELD = 8


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def otlp_app(
    config: Config, inbox: InboxWriter, token: str | None, warn: Callable[[str], None]
) -> Starlette:
    receiver = _Receiver(config, _SharedBatches(inbox), token, warn)
    return Starlette(routes=[Route("/v1/{signal}", receiver.answer, methods=["POST"])])


class _SharedBatches:
    def __init__(self, inbox: InboxWriter) -> None:
        self._inbox = inbox
        self._waiting: list[Batch] = []
        self._next: asyncio.Task[None] | None = None
        self._turn = asyncio.Lock()
        self._not_before = 0.0

    async def write(self, batch: Batch) -> None:
        self._waiting.append(batch)
        self._next = self._next or asyncio.create_task(self._write_waiting())
        await asyncio.shield(self._next)

    async def _write_waiting(self) -> None:
        async with self._turn:
            await asyncio.sleep(self._not_before - time.monotonic())
            self._not_before = time.monotonic() + _SECONDS_BETWEEN_BATCHES
            batches, self._waiting, self._next = self._waiting, [], None
            await asyncio.to_thread(self._inbox.write, batches)


class _Receiver:
    def __init__(
        self,
        config: Config,
        batches: _SharedBatches,
        token: str | None,
        warn: Callable[[str], None],
    ) -> None:
        self._settings, self._batches, self._token, self._warn = config.logs, batches, token, warn
        self._max_bytes = config.collect.max_body_mb * 2**20
        self._bytes_held = 0
        self._reading = asyncio.Lock()

    async def answer(self, request: Request) -> Response:
        media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        try:
            self._admit(request, media_type)
            await self._take(request, media_type)
        except Refusal as refusal:
            return _failure(refusal, media_type)
        except ClientDisconnect:
            return _failure(Refusal(400, "the body is cut short"), media_type)
        except (NetliftError, OSError) as error:
            self._warn(f"A request could not be stored, and is to be sent again: {error}")
            return _failure(Refusal(503, "it could not be stored; send it again"), media_type)
        return Response(b"{}" if media_type == otlp.JSON else b"", media_type=media_type)

    def _admit(self, request: Request, media_type: str) -> None:
        if self._token:
            scheme, _, given = request.headers.get("authorization", "").partition(" ")
            is_known = hmac.compare_digest(given.encode("latin-1"), self._token.encode())
            if scheme.lower() != "bearer" or not is_known:
                raise Refusal(401, "send the header Authorization: Bearer TOKEN")
        elif not is_loopback(request.url.hostname or ""):
            # A web page can reach the loopback address under a name of its own.
            raise Refusal(403, "with no token, the collector answers only as localhost")
        if request.path_params["signal"] not in otlp.SIGNALS:
            raise Refusal(404, "only /v1/traces and /v1/logs are collected")
        if media_type not in (otlp.PROTOBUF, otlp.JSON):
            raise Refusal(415, f"the content type is neither {otlp.PROTOBUF} nor {otlp.JSON}")

    async def _take(self, request: Request, media_type: str) -> None:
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
                batch = await asyncio.to_thread(
                    otlp.read_request, content, signal, media_type, self._settings
                )
            if batch and (batch.events or batch.rejects):
                await self._batches.write(batch)
        except Refusal as refusal:
            if refusal.status != 503:
                # The sender will drop it, so this is its only trace.
                with suppress(NetliftError, OSError):
                    await self._batches.write(rejected_batch(bytes(body), refusal.reason))
            raise
        finally:
            self._release(body)

    def _hold(self, body: bytearray, chunk: bytes) -> None:
        if len(body) + len(chunk) > self._max_bytes:
            raise otlp.too_large(self._max_bytes)
        if self._bytes_held + len(chunk) > _LARGEST_BODIES_HELD * self._max_bytes:
            raise Refusal(503, "the collector is busy; send it again")
        body += chunk
        self._bytes_held += len(chunk)

    def _release(self, body: bytearray) -> None:
        self._bytes_held -= len(body)
        body.clear()


def _failure(refusal: Refusal, media_type: str) -> Response:
    """The body is a google.rpc.Status, as the protocol asks."""
    if media_type != otlp.PROTOBUF:
        return JSONResponse({"message": refusal.reason}, refusal.status)
    status = Status(message=refusal.reason).SerializeToString()
    return Response(status, refusal.status, media_type=media_type)
