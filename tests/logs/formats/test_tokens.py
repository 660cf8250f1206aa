"""Every token that was paid for counts once, in each provider's and library's spelling."""

import pytest

from netlift.logs.formats.common.usage import read_usage
from netlift.logs.formats.otlp_usage import span_usage
from tests.logs.formats import builders as logs
from tests.logs.formats.builders import ASK, said, user
from tests.logs.samples import at, parse

# Input, output, read from the cache, written to it.
CACHED = (1000, 40, 900, 90)
REASONED = (200, 740, None, None)
PLAIN = {"prompt_tokens": 200, "total_tokens": 940}
REASONING = {"completion_tokens_details": {"reasoning_tokens": 700}}
GEMINI = {"promptTokenCount": 200, "thoughtsTokenCount": 700}
BEDROCK = {"inputTokens": 10, "outputTokens": 40}
BEDROCK |= {"cacheReadInputTokens": 900, "cacheWriteInputTokens": 90}
LANGCHAIN = {"input_tokens": 1000, "output_tokens": 40, "total_tokens": 1040}
LANGCHAIN |= {"input_token_details": {"cache_read": 900, "cache_creation": 90}}


@pytest.mark.parametrize(
    ("usage", "counts"),
    [
        (PLAIN | REASONING | {"completion_tokens": 740}, REASONED),
        (PLAIN | REASONING | {"completion_tokens": 40}, REASONED),
        (PLAIN | {"completion_tokens": 40}, REASONED),
        (PLAIN | {"completion_tokens": 40, "novel_tokens": 700}, (200, 40, None, None)),
        (GEMINI | {"candidatesTokenCount": 40}, REASONED),
        (GEMINI | {"candidatesTokenCount": 740, "totalTokenCount": 940}, REASONED),
        (BEDROCK, CACHED),
        (BEDROCK | {"inputTokens": 2000, "totalTokens": 3030}, (2990, 40, 900, 90)),
        (LANGCHAIN, CACHED),
    ],
)
def test_a_responses_usage(usage, counts):
    assert read_usage(usage)[:4] == counts


def test_writes_that_are_kept_for_an_hour_are_told_apart():
    lifetimes = {"ephemeral_5m_input_tokens": 30, "ephemeral_1h_input_tokens": 60}
    usage = {"input_tokens": 10, "cache_creation_input_tokens": 90, "cache_creation": lifetimes}
    assert read_usage(usage) == (100, None, None, 90, 60)


@pytest.mark.parametrize(
    "keys",
    [
        "gen_ai.usage. input_tokens output_tokens cache_read.input_tokens cache_write.input_tokens",
        "gen_ai.usage. prompt_tokens completion_tokens cache_read_tokens cache_write_tokens",
        "gen_ai.usage. input_tokens output_tokens input_tokens.cached input_tokens.cache_write",
        "gen_ai.usage. input_tokens output_tokens details.cache_read_tokens cache_creation_tokens",
        "llm.token_count. prompt completion prompt_details.cache_read prompt_details.cache_write",
        "ai.usage. inputTokens outputTokens cachedInputTokens inputTokenDetails.cacheWriteTokens",
    ],
)
def test_a_spans_usage(keys):
    prefix, *names = keys.split()
    attributes = {prefix + name: str(count) for name, count in zip(names, CACHED, strict=True)}
    assert span_usage(attributes)[:4] == CACHED


def invocation():
    start = {"role": "assistant", "usage": {"input_tokens": 1000, "output_tokens": 1}}
    chunks = [
        {"type": "message_start", "message": start},
        {"type": "content_block_start", "content_block": {"type": "text", "text": ""}},
        *({"type": "content_block_delta", "delta": {"text": it}} for it in ("Do", "ne.")),
        {"type": "message_delta", "usage": {"output_tokens": 40}},
    ]
    return {
        **{"schemaType": "ModelInvocationLog", "modelId": "atlas"},
        "input": {"inputBodyJson": {"messages": [user(ASK)]}},
        "output": {"outputBodyJson": chunks},
    }


def langchain(wrap):
    reply = {"content": "Done.", "usage_metadata": LANGCHAIN}
    reply["response_metadata"] = {"model": "atlas"}
    return {"messages": [wrap("human", {"content": ASK}), wrap("ai", reply)]}


@pytest.mark.parametrize(
    "record",
    [
        {
            "request": {"modelId": "atlas", "messages": [user([{"text": ASK}])]},
            "response": {"output": {"message": said([{"text": "Done."}])}, "usage": BEDROCK},
        },
        invocation(),
        langchain(lambda kind, fields: {"type": kind, "data": fields}),
        langchain(lambda kind, fields: {"lc": 1, "kwargs": {"type": kind, **fields}}),
    ],
    ids=["converse", "invocation log", "messages_to_dict", "dumpd"],
)
def test_bedrock_and_langchain_name_the_model_and_tokens(save, record):
    assert parse(save([record])).rows("text", "model_raw", "input_tokens", "output_tokens") == [
        (ASK, None, None, None),
        ("Done.", "atlas", 1000, 40),
    ]


def test_litellms_users_are_told_apart(save):
    [call] = logs.requests([user(ASK), said("Done.")])
    records = [
        call | {"end_user": "kim", "metadata": {"user_api_key_user_id": "app"}},
        call | {"timestamp": at(99), "metadata": {"user_api_key_user_id": "lee"}},
    ]
    events = parse(save(records)).events.filter(role="user")
    assert (events["user_id"].to_list(), events["session_id"].n_unique()) == (["kim", "lee"], 2)


def pi_side_calls():
    usage = {"timestamp": at(90), "usage": {"input": 7000, "output": 1}}
    return logs.pi_session(), [
        {"type": "compaction", "id": "c", "summary": "So far.", **usage},
        {"type": "usage", "id": "u", "kind": "cache_warm", "model": "atlas", **usage},
    ]


def openhands_condensation():
    used = [{"response_id": name, "model": "atlas", "prompt_tokens": 7000} for name in "ab"]
    state = {"id": "s", "agent": {"llm": {"model": "atlas"}}}
    state["stats"] = {"usage_to_metrics": {"condenser": {"token_usages": used}}}
    return logs.sdk(), [state, {"kind": "Condensation", "id": "c", "llm_response_id": "a"}]


@pytest.mark.parametrize("build", [pi_side_calls, openhands_condensation])
def test_calls_that_are_no_reply_count(save, build):
    plain, more = build()
    before, after = (parse(save(records)).events for records in (plain, plain + more))
    side_calls = after.filter(input_tokens=7000)
    assert side_calls.select("role", "model_raw").rows() == [("system", "atlas")] * 2
    assert after.filter(role="assistant").height == before.filter(role="assistant").height


def test_a_malformed_reply_of_mini_swe_agent_counts(save):
    notice = user("Format error.") | {"extra": {"response": logs.response(said("x"), prompt=7000)}}
    assert parse(save([logs.mini(notice)])).events["input_tokens"].sum() == 7000


def test_atifs_totals_count_only_where_no_step_has_tokens(save):
    step, totals = {"source": "agent", "message": "Done."}, {"total_prompt_tokens": 7000}
    runs = (step, step | {"metrics": {"prompt_tokens": 10}})
    parsed = (parse(save([logs.atif(run, final_metrics=totals)])) for run in runs)
    assert [log.events["input_tokens"].sum() for log in parsed] == [7000, 10]


def test_openhands_interrupt_stops_the_call_and_is_one_reaction(save):
    def event(number, kind, **fields):
        return {"id": str(number), "kind": kind, "source": "agent", "tool_call_id": "c", **fields}

    records = [
        event(1, "ActionEvent", tool_name="terminal", action={"command": "make"}),
        event(2, "AgentErrorEvent", error="Tool call interrupted before completion."),
        event(3, "InterruptEvent"),
        event(4, "PauseEvent"),
    ]
    rows = parse(save(records)).rows("tool_status", "feedback")
    assert rows == [("interrupted", None), (None, "interrupt")]
