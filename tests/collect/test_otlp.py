"""A real collector on a free port of 127.0.0.1, and the real OpenTelemetry SDK."""

import gzip
import http.client
import json
import os
import re
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import (
    ExportLogsServiceRequest,
    ExportLogsServiceResponse,
)
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor, SpanExportResult
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from netlift.collect.otlp import read_request
from netlift.intake.inbox import waiting_batches
from netlift.intake.sources import register
from netlift.settings.logs import LogSettings
from tests.collect.intake import all_stored_text, rejected, stored_events
from tests.homes import Cli, write_log

PROTOBUF, JSON = "application/x-protobuf", "application/json"
NINE_O_CLOCK = 1_772_355_600 * 10**9


@contextmanager
def collector(cli, token=""):
    cli.configure("[collect]\nmax_body_mb = 1")
    command = [sys.executable, "-m", "netlift", "collect", "--port", "0", "--home", cli.path]
    environment = os.environ | {"NETLIFT_COLLECT_TOKEN": token}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield int(re.search(r"port (\d+)", process.stderr.readline())[1])
        finally:
            process.terminate()
    assert process.returncode == 0


def post(port, body, path="/v1/traces", **headers):
    headers = {name.replace("_", "-"): v for name, v in ({"content_type": JSON} | headers).items()}
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
        connection.request("POST", path, body, headers)
        return connection.getresponse().status


def message(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


@pytest.fixture
def spans():
    """Two calls of one conversation; the second repeats the first as its history."""
    provider, recorded = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(recorded))
    said = []
    for turn, prompt in enumerate(("write to ada@lovelace-labs.io", "no, a shorter one")):
        said += [message("user", prompt), message("assistant", f"Draft {turn}.")]
        attributes = {
            "gen_ai.operation.name": "chat",
            "gen_ai.conversation.id": "chat-1",
            "user.id": "ada-77",
            "gen_ai.request.model": "m-1",
            "gen_ai.usage.output_tokens": 7,
            "gen_ai.input.messages": json.dumps(said[:-1]),
            "gen_ai.output.messages": json.dumps(said[-1:]),
        }
        began = NINE_O_CLOCK + turn * 60 * 10**9
        tracer = provider.get_tracer("app")
        tracer.start_span("chat", attributes=attributes, start_time=began).end(began + 10**9)
    return recorded.get_finished_spans()


def as_json(spans):
    def encoded(span):
        values = {
            key: {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value}
            for key, value in span.attributes.items()
        }
        return {
            "traceId": f"{span.context.trace_id:032x}",
            "spanId": f"{span.context.span_id:016x}",
            "startTimeUnixNano": str(span.start_time),
            "endTimeUnixNano": str(span.end_time),
            "attributes": [{"key": key, "value": value} for key, value in values.items()],
        }

    return {"resourceSpans": [{"scopeSpans": [{"spans": list(map(encoded, spans))}]}]}


def test_the_sdks_spans_give_the_events_of_a_file_however_often_sent(cli, spans, tmp_path):
    by_file = Cli(tmp_path / "by-file").home
    register(by_file, [str(write_log(tmp_path / "trace.jsonl", [as_json(spans)]))])
    expected = stored_events(by_file)
    assert expected["role"].to_list() == ["user", "assistant"] * 2
    with collector(cli, token="sesame") as port:
        for span, compression in zip(spans, (Compression.Gzip, Compression.Deflate), strict=True):
            exporter = OTLPSpanExporter(
                endpoint=f"http://127.0.0.1:{port}/v1/traces",
                headers={"authorization": "Bearer sesame"},
                compression=compression,
                timeout=120,
            )
            assert exporter.export([span]) == SpanExportResult.SUCCESS
        assert len(waiting_batches(cli.home)) == 2
        assert not re.search("ada-77|ada@", all_stored_text(cli.home))
        assert stored_events(cli.home).equals(expected)
        body = json.dumps(as_json(spans))
        assert post(port, body) == post(port, body, authorization="Bearer wrong") == 401
        assert waiting_batches(cli.home) == []
        assert post(port, body, authorization="Bearer sesame") == 200
        assert len(waiting_batches(cli.home)) == 1
    assert stored_events(cli.home).equals(expected)


def test_bad_requests_are_refused_with_the_status_that_tells_whether_to_retry(cli, spans):
    with collector(cli) as port:
        assert post(port, "{}") == post(port, b"", "/v1/logs", content_type=PROTOBUF) == 200
        assert post(port, "{}", "/v1/metrics") == 404
        assert post(port, "{}", content_type="text/plain") == 415
        assert post(port, "{}", host="pages.example") == 403
        assert waiting_batches(cli.home) == []
        assert post(port, "{") == post(port, b"\xff\xff", content_type=PROTOBUF) == 400
        assert post(port, b" " * (2**20 + 1)) == 413
        assert post(port, gzip.compress(bytes(2**24)), content_encoding="gzip") == 413
        (cli.path / "staging").rename(cli.path / "aside")
        (cli.path / "staging").touch()
        assert post(port, json.dumps(as_json(spans))) == 503
        (cli.path / "staging").unlink()
    assert stored_events(cli.home).is_empty()
    assert len(rejected(cli.home)) == 4


def test_the_response_tells_what_was_left_out(spans):
    request = as_json(spans)
    listed = request["resourceSpans"][0]["scopeSpans"][0]["spans"]
    whole = json.dumps(request).encode()
    assert read_request(whole, "traces", JSON, LogSettings())[1] == b"{}"
    listed += [{"traceId": "0a", "spanId": "0b", "name": "GET /health"}, {"name": "no ids"}]
    batch, answer = read_request(json.dumps(request).encode(), "traces", JSON, LogSettings())
    assert batch.events
    assert json.loads(answer)["partialSuccess"]["rejectedSpans"] == "2"
    assert b"not about a model or a tool: 1" in answer
    logs = ExportLogsServiceRequest(resource_logs=[{"scope_logs": [{"log_records": [{}] * 3}]}])
    batch, answer = read_request(logs.SerializeToString(), "logs", PROTOBUF, LogSettings())
    assert batch is None
    assert ExportLogsServiceResponse.FromString(answer).partial_success.rejected_log_records == 3


def test_another_address_than_loopback_needs_a_token(cli, monkeypatch):
    monkeypatch.delenv("NETLIFT_COLLECT_TOKEN", raising=False)
    monkeypatch.setattr("netlift.collect.service._listen", pytest.fail)
    assert "NETLIFT_COLLECT_TOKEN" in cli("collect", "--host", "0.0.0.0", expect=2).err
