import json
import re

import pytest

import netlift
from tests.logs.formats.builders import ASK, otlp, otlp_logs, span, telemetry
from tests.logs.samples import at, parse

SESSION = "3c9d2f70-51aa-4e0b-8d21-6f0a7b1c9e44"
REQUEST = {
    **{"model": "atlas", "request_id": "req_1", "query_source": "repl_main_thread"},
    **{"input_tokens": 10, "cache_read_tokens": 900, "cache_creation_tokens": 90},
}
CALL = {"tool_name": "Bash", "tool_use_id": "toolu_1"}
FAILED = {"success": "false", "error": "Exit code 2\nno rule"}
LOGS = otlp_logs(
    telemetry("user_prompt", 0, {"prompt": ASK}),
    telemetry("api_request", 3, REQUEST),
    telemetry("tool_result", 5, CALL | FAILED | {"tool_parameters": {"full_command": "make"}}),
)


def own_span(name, start, fields, **more):
    return span(f"claude_code.{name}", start, {"session.id": SESSION} | fields, **more)


SPANS = otlp(
    own_span("llm_request", 1, REQUEST),
    own_span("tool.execution", 3, FAILED, parent="claude_code.tool"),
    own_span("tool", 3, CALL | {"full_command": "make"}),
    own_span("interaction", 0, {"user_prompt": ASK}, seconds=9),
)


WITHOUT_IDS = json.loads(re.sub("request_id|tool_use_id", "other", json.dumps([SPANS, LOGS])))


@pytest.mark.parametrize("requests", [[LOGS], [SPANS], [SPANS, LOGS], WITHOUT_IDS])
def test_either_signal_or_both_give_one_turn(save, tmp_path, requests):
    for number, request in enumerate(requests):
        save([request], str(number))
    events = netlift.read_logs(tmp_path).sort("timestamp")
    assert events.select("text", "model", "input_tokens", "tool_input", "exit_code").rows() == [
        (ASK, None, None, None, None),
        (None, "atlas", 1000, None, None),
        (None, "atlas", None, "make", 2),
    ]


def test_a_call_counts_once_though_the_signals_word_it_differently(save, tmp_path):
    read = CALL | {"tool_name": "Read"}
    save([otlp_logs(telemetry("tool_result", 5, read | {"tool_input": {"limit": 9}}))], "logs")
    save([otlp(own_span("tool", 3, read | {"file_path": "a.md"}))], "spans")
    assert netlift.read_logs(tmp_path)["tool_status"].to_list() == ["ok"]


def test_a_transcript_outranks_the_telemetry_of_the_same_time(save, tmp_path):
    def row(second, role, **message):
        fields = {"uuid": f"{SESSION[:-1]}{second}", "parentUuid": None, "sessionId": SESSION}
        return fields | {"type": role, "timestamp": at(second), "message": message}

    reply = {"content": "Done.", "model": "atlas", "usage": {"input_tokens": 1000}}
    save([row(0, "user", content=ASK), row(5, "assistant", **reply)], "transcript")
    save([LOGS, otlp_logs(telemetry("user_prompt", 60, {"prompt": "thanks"}))], "telemetry")
    events = netlift.read_logs(tmp_path).sort("timestamp")
    assert events["text"].to_list() == [ASK, "Done.", "thanks"]
    assert events["input_tokens"].sum() == 1000


def test_who_did_what(save):
    helper = {"request_id": "req_2", "query_source": "agent:builtin:Explore", "model": "birch"}
    records = [
        ("user_prompt", {"prompt": "<REDACTED>"}),
        ("user_prompt", {"prompt": "/commit now"}),
        ("user_prompt", {"prompt": "<task-notification>done</task-notification>"}),
        ("api_request", REQUEST | {"query_source": "compact"}),
        ("api_request", REQUEST | helper),
        ("tool_result", {"tool_name": "Read"}),
        ("tool_result", {"tool_name": "Agent"}),
        ("tool_decision", {"tool_name": "Edit", "decision": "reject", "source": "hook"}),
        ("tool_decision", {"tool_name": "Edit", "decision": "reject", "source": "user_reject"}),
        ("hook_registered", {}),
        ("hologram", {}),
    ]
    log = parse(save([otlp_logs(*(telemetry(it[0], n, it[1]) for n, it in enumerate(records)))]))
    assert log.rows("role", "agent_id", "feedback") == [
        *(("user", None, None), ("system", None, None), ("system", None, None)),
        ("assistant", "compact", None),
        *((role, "agent:builtin:Explore", None) for role in ("assistant", "tool")),
        *[("tool", None, None)] * 3,
        ("feedback", None, "reject"),
    ]
    assert log.column("text")[0] is None
    assert log.unknown == {"claude_code.hologram": 1}
