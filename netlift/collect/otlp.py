"""Reads the body of an OTLP export request. No error quotes it."""

import base64
import gzip
import io
import json
import zlib
from typing import Any

from google.protobuf.json_format import Error as ConversionError
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from starlette.exceptions import HTTPException

from netlift.collect.batches import Batch, read_batch
from netlift.logs.errors import NotALog, SkippedFile
from netlift.settings.logs import LogSettings

PROTOBUF = "application/x-protobuf"
JSON = "application/json"
SIGNALS = {"traces": ExportTraceServiceRequest, "logs": ExportLogsServiceRequest}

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


def read_request(body: bytes, signal: str, media_type: str, settings: LogSettings) -> Batch | None:
    """The request's events; None if nothing in it is about a model or an agent."""
    request = _from_protobuf(body, signal) if media_type == PROTOBUF else _from_json(body)
    try:
        return read_batch(json.dumps(request).encode(), "otlp", settings)
    except NotALog:
        return None
    except SkippedFile as error:
        raise HTTPException(400, error.reason) from None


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
