import pytest

from tests.logs.formats.builders import (
    ANSWER,
    ASK,
    chat_span,
    dialogue_spans,
    generation,
    langfuse,
    otlp,
    pairs,
    runs,
    said,
    span,
    tool_span,
    user,
)
from tests.logs.samples import parse

EXCHANGE = [("user", ASK, None), ("assistant", ANSWER, "atlas")]
MODEL = {"gen_ai.request.model": "atlas"}


def note(name, **attributes):
    return {"name": name, "attributes": pairs(attributes)}


def parts(role, text):
    return [{"role": role, "parts": [{"type": "text", "content": text}]}]


SPELLINGS = {
    "parts": span(
        "m",
        0,
        MODEL
        | {
            "gen_ai.input.messages": parts("user", ASK),
            "gen_ai.output.messages": parts("assistant", ANSWER),
        },
    ),
    "indexed": span(
        "m",
        0,
        MODEL
        | {"gen_ai.prompt.0.role": "user", "gen_ai.prompt.0.content": ASK}
        | {"gen_ai.completion.0.content": ANSWER},
    ),
    "events": span(
        "m",
        0,
        MODEL,
        events=[note("gen_ai.user.message", content=ASK), note("gen_ai.choice", message=ANSWER)],
    ),
    "openinference": span(
        "m",
        0,
        {
            "openinference.span.kind": "LLM",
            "llm.model_name": "atlas",
            "llm.input_messages.0.message.role": "user",
            "llm.input_messages.0.message.contents.0.message_content.text": ASK,
            "llm.output_messages.0.message.content": ANSWER,
        },
    ),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_convention_gives_the_same_events(save, spelling):
    assert parse(save([otlp(SPELLINGS[spelling])])).rows("role", "text", "model_raw") == EXCHANGE


def test_tempo_export_is_read(save):
    export = {"batches": [{"instrumentationLibrarySpans": [{"spans": [SPELLINGS["parts"]]}]}]}
    assert parse(save([export])).rows("role", "text", "model_raw") == EXCHANGE


def test_log_records_give_a_span_its_content(save):
    def record(name, text):
        body = {"kvlistValue": {"values": pairs({"content": text})}}
        return {"traceId": "t1", "spanId": "m", "eventName": name, "body": body}

    records = [record("gen_ai.user.message", ASK), record("gen_ai.choice", ANSWER)]
    logs = {"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}
    log = parse(save([logs, otlp(span("m", 0, MODEL))]))
    assert log.rows("role", "text", "model_raw") == EXCHANGE


def test_flattened_indexes_sort_as_numbers(save):
    attributes = dict(MODEL)
    for number in sorted(range(12), key=str):
        attributes[f"gen_ai.prompt.{number}.role"] = ("user", "assistant")[number % 2]
        attributes[f"gen_ai.prompt.{number}.content"] = f"line {number}"
    texts = parse(save([otlp(span("m", 0, attributes))])).column("text")
    assert texts[:12] == [f"line {number}" for number in range(12)]


def test_spans_in_reverse_order_give_one_session(save):
    events = parse(save([otlp(*reversed(dialogue_spans("s1")))])).events
    assert set(events["session_id"]) == {"s1"}
    assert events.filter(role="tool").select("exit_code", "duration_ms").rows() == [(2, 2000)]


@pytest.mark.parametrize("parent", ["outer", None])
def test_stacked_instrumentation_counts_one_call(save, parent):
    outer = chat_span("outer", 0, [user(ASK)], runs("make", None))
    inner = chat_span("inner", 0, [user(ASK)], runs("make"), model="atlas-0314", parent=parent)
    log = parse(save([otlp(outer, inner, tool_span("x", 3, "make", "ok"))]))
    assert log.rows("role", "model_raw", "input_tokens") == [
        ("user", None, None),
        ("assistant", "atlas-0314", 100),
        ("tool", "atlas-0314", None),
    ]


def test_spans_without_content_still_count(save):
    failed = tool_span("x", 3, "make", None, status={"code": "STATUS_CODE_ERROR"})
    calls = [chat_span(f"m{second}", second, None, None) for second in (0, 6)]
    log = parse(save([otlp(failed, *calls)]))
    assert log.rows("session_id", "role", "model_raw", "tool_status", "exit_code") == [
        ("t1", "assistant", "atlas", None, None),
        ("t1", "tool", "atlas", "error", None),
        ("t1", "assistant", "atlas", None, None),
    ]


def test_prompts_to_routers_and_subagents_are_not_a_persons(save):
    spans = [
        chat_span("router", 0, [user("Pick a queue.")], said("ops"), model="tiny"),
        chat_span("main", 3, [user(ASK)], runs("ask", text=ANSWER)),
        tool_span("x", 6, "ask", "found", seconds=9),
        chat_span("sub", 7, [user("Find the lock.")], said("Here."), model="tiny", parent="x"),
    ]
    events = parse(save([otlp(*spans)])).events
    assert events.filter(role="user")["text"].to_list() == [ASK]
    assert events.filter(model_raw="tiny")["agent_id"].is_not_null().to_list() == [True, True]


def test_a_failed_call_is_no_reply(save):
    failed = chat_span("m1", 0, [user(ASK)], None, status={"code": 2})
    log = parse(save([otlp(failed, chat_span("m2", 3, [user(ASK)], said(ANSWER)))]))
    assert log.rows("role", "text", "model_raw") == EXCHANGE


def test_a_placeholder_id_joins_no_conversations(save):
    spans = [chat_span("m", 0, [user(ASK)], said("No."), session="default", trace=t) for t in "ab"]
    assert parse(save([otlp(*spans)])).column("session_id") == ["a", "a", "b", "b"]


@pytest.mark.parametrize("layout", [langfuse, lambda *rows: {"data": list(rows), "meta": {}}])
def test_langfuse_counts_the_call_inside_a_wrapper_once(save, layout):
    wrapper = generation(0, {"prompt": ASK}, ANSWER, model=None, usageDetails={})
    usage = {
        "input": 70,
        "input_cached_tokens": 30,
        "output": 5,
        "output_reasoning": 2,
        "total": 107,
    }
    inner = generation(1, [user(ASK)], ANSWER, parentObservationId="g0", usageDetails=usage)
    log = parse(save([layout(wrapper, inner)]))
    assert log.rows("role", "text", "model_raw") == EXCHANGE
    assert log.rows("input_tokens", "cached_tokens", "output_tokens")[1] == (100, 30, 7)


def test_langfuse_keeps_users_scores_and_not_a_judges(save):
    scores = [
        {"name": "user-feedback", "value": 0, "source": "API", "comment": "wrong job"},
        {"name": "success", "value": 1, "source": "EVAL"},
        {"name": "resolved", "value": 0, "source": "ANNOTATION"},
    ]
    log = parse(save([langfuse(generation(1, ASK, ANSWER), scores=scores, sessionId="s1")]))
    assert log.rows("session_id", "feedback", "text", "outcome")[2:] == [
        ("s1", "down", "wrong job", None),
        ("s1", None, None, 0.0),
    ]
