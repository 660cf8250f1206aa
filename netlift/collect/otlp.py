"""Reads the body of an OTLP export request, and words the response. No error quotes the body."""

import base64
import gzip
import io
import json
import zlib
from collections import Counter
from collections.abc import Callable
from typing import Any

from google.protobuf.json_format import Error as ConversionError
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import DecodeError, Message
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import (
    ExportLogsServiceRequest,
    ExportLogsServiceResponse,
)
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from starlette.exceptions import HTTPException

from netlift.collect.batches import Batch, read_batch
from netlift.logs.errors import NotALog, SkippedFile
from netlift.logs.formats.otlp import count_unrelated
from netlift.logs.formats.otlp_entries import read_entries
from netlift.logs.json_text import WRONG_SHAPE
from netlift.settings.logs import LogSettings

PROTOBUF = "application/x-protobuf"
JSON = "application/json"
SIGNALS = {"traces": ExportTraceServiceRequest, "logs": ExportLogsServiceRequest}

_RESPONSES: dict[str, tuple[Callable[..., Message], str]] = {
    "traces": (ExportTraceServiceResponse, "rejected_spans"),
    "logs": (ExportLogsServiceResponse, "rejected_log_records"),
}
_UNRELATED = "not about a model or a tool"
_UNKNOWN = "of an unknown type"
_TOP_LEVEL = ("resourceSpans", "resource_spans", "resourceLogs", "resource_logs")
_IDS = ("traceId", "spanId", "parentSpanId")


def too_large(max_bytes: int) -> HTTPException:
    return HTTPException(413, f"the body is over {max_bytes // 2**20} MB; see collect.max_body_mb")


def decompressed(body: bytes, encoding: str, max_bytes: int) -> bytes:
    if encoding in ("", "identity"):
        return body
    try:
        if encoding == "gzip":
            content = gzip.GzipFile(fileobj=io.BytesIO(body)).read(max_bytes + 1)
        elif encoding == "deflate":
            content = zlib.decompressobj().decompress(body, max_bytes + 1)
        else:
            raise HTTPException(415, "the body's encoding is neither gzip nor deflate")
    except (OSError, EOFError, zlib.error):
        raise HTTPException(400, "the body's compressed data is damaged") from None
    if len(content) > max_bytes:
        raise too_large(max_bytes)
    return content


def read_request(
    body: bytes, signal: str, media_type: str, settings: LogSettings
) -> tuple[Batch | None, bytes]:
    """The request's events, or None if nothing in it is about a model, and the response's body."""
    request = _from_protobuf(body, signal) if media_type == PROTOBUF else _from_json(body)
    try:
        batch = read_batch(json.dumps(request).encode(), "otlp", settings)
    except NotALog:
        batch = None
    except SkippedFile as error:
        raise HTTPException(400, error.reason) from None
    response = _response(signal, _left_out(request, batch))
    if media_type == PROTOBUF:
        return batch, response.SerializeToString()
    return batch, json.dumps(MessageToDict(response)).encode()


def _left_out(request: dict[str, Any], batch: Batch | None) -> Counter[str]:
    """How many spans or log records were not used, by reason."""
    if batch is None:
        shapes: list[bool] = []
        entries = sum(1 for _ in read_entries(request, shapes.append))
        return +Counter({_UNRELATED: entries, WRONG_SHAPE: shapes.count(False)})
    reasons = Counter(reject.reason for reject in batch.rejects)
    reasons[_UNKNOWN] = batch.unknown.total()
    reasons[_UNRELATED] = count_unrelated(request)
    return +reasons


def _response(signal: str, left_out: Counter[str]) -> Message:
    message = "; ".join(f"{reason}: {count}" for reason, count in left_out.most_common())
    response_type, count_field = _RESPONSES[signal]
    partial = {count_field: left_out.total(), "error_message": f"netlift left out: {message}"}
    return response_type(partial_success=partial if left_out else None)


def _from_json(body: bytes) -> dict[str, Any]:
    try:
        request = json.loads(body)
    except (ValueError, RecursionError):
        raise HTTPException(400, "the body is not valid JSON") from None
    if isinstance(request, dict):
        known = {key: request[key] for key in _TOP_LEVEL if isinstance(request.get(key), list)}
        if known or not request:
            return known
    raise HTTPException(400, "the body has no list of resourceSpans or resourceLogs")


def _from_protobuf(body: bytes, signal: str) -> dict[str, Any]:
    message = SIGNALS[signal]()
    try:
        message.ParseFromString(body)
        request = MessageToDict(message, use_integers_for_enums=True)
    except (DecodeError, ConversionError, ValueError):
        raise HTTPException(
            400, f"the body is not an OTLP export of {signal} in protobuf"
        ) from None
    _spell_ids_in_hex(request)
    return request


def _spell_ids_in_hex(node: dict[str, Any]) -> None:
    """Turn protobuf's base64 ids into the hex of OTLP's JSON, as they are in a file."""
    for key, value in node.items():
        if key in _IDS:
            node[key] = base64.b64decode(value).hex()
        elif isinstance(value, list) and key != "attributes":
            for item in value:
                _spell_ids_in_hex(item)
