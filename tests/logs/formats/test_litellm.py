import json
import uuid

import polars as pl
import pytest

from netlift.intake.manifest import load_manifest
from netlift.logs import registry
from netlift.logs.formats import litellm_payload
from netlift.metrics.call_costs import priced_calls
from netlift.settings.config import parse_config
from netlift.warehouse.partitions import read_parquet
from tests.experiments.trials import joined
from tests.homes import write_log
from tests.logs.samples import parse

SESSION = "3f0c2a9e-1111-4222-8333-444455556666"


def calls(metadata=None, topic="cart", start=0, **fields):
    """A request and a follow-up, each under a trace id that the proxy made up."""
    messages, records = [], []
    for number, text in enumerate((f"fix the {topic}", "it still fails")):
        messages = [*messages, {"role": "user", "content": text}]
        reply = {"role": "assistant", "content": f"Attempt {number} on the {topic} is in place."}
        payload = {
            "id": f"chatcmpl-{topic}-{number}",
            "trace_id": str(uuid.uuid4()),
            "session_id": "",
            "call_type": "acompletion",
            "startTime": 1772442000.5 + start + 60 * number,
            "endTime": 1772442002.5 + start + 60 * number,
            "model": "openai/gpt-5",
            "model_group": "smart",
            "response_cost": 0.25,
            "prompt_tokens": 1000,
            "completion_tokens": 50,
            "messages": messages,
            "response": {"model": "smart", "choices": [{"message": reply}]},
            "metadata": {"user_api_key_user_id": "default_user_id", **(metadata or {})},
        }
        records.append(payload | fields)
        messages = [*messages, reply]
    return records


def turns(path):
    return parse(path).events.filter(harness="chat")


@pytest.mark.parametrize(
    "records",
    [
        calls(session_id=SESSION),
        calls(trace_id=SESSION),
        calls({"requester_metadata": {"session_id": SESSION}}),
        calls({"spend_logs_metadata": {"session_id": SESSION}}),
        calls({"requester_custom_headers": {"x-litellm-session-id": SESSION}}),
        calls(end_user=json.dumps({"device_id": "d", "session_id": SESSION})),
        [{"standard_logging_object": record} for record in calls(session_id=SESSION)],
    ],
)
def test_session_model_tokens_and_cost_are_read(save, records):
    events = turns(save(records))
    assert events["session_id"].to_list() == [SESSION] * 4
    replies = events.filter(role="assistant")
    facts = replies.select("model_raw", "input_tokens", "logged_cost_usd", "duration_ms")
    assert facts.rows() == [("openai/gpt-5", 1000, 0.25, 2000)] * 2


def test_made_up_trace_ids_split_no_conversation(save):
    events = turns(save([*calls(), *calls(topic="menu")]))
    assert events["session_id"].value_counts()["count"].to_list() == [4, 4]


@pytest.mark.parametrize(
    ("records", "user"),
    [
        (calls(), None),
        (calls({"user_api_key_user_id": "lee"}), "lee"),
        (calls({"user_api_key_user_id": "lee"}, end_user="kim"), "kim"),
        (calls(end_user=f"user_ab12_account__session_{SESSION}"), "ab12"),
        (calls({"user_api_key_user_id": "lee"}, end_user="s1", session_id="s1"), "lee"),
    ],
)
def test_the_user_is_a_person(save, records, user):
    assert set(turns(save(records))["user_id"]) == {user}


@pytest.mark.parametrize(
    ("fields", "settings", "cost"),
    [
        ({}, "", 0.25),
        ({}, "[models.m]\nprices = { input = 1000, output = 0 }", 1),
        ({}, '[pricing]\ncurrency = "EUR"', None),
        ({"response_cost": 0}, "", None),
        ({"response_cost": 0, "cache_hit": True}, "", 0),
    ],
)
def test_the_logged_cost_gives_way_only_to_own_prices(save, fields, settings, cost):
    events = turns(save(calls(model="m", **fields))).with_columns(
        sitting_id=pl.lit("s"), model="model_raw"
    )
    assert priced_calls(events, parse_config(settings).all_prices)["cost"].to_list() == [cost] * 2


def stored_sessions(cli, logs):
    joined(cli, logs)
    manifest = load_manifest(cli.home)
    [index] = (read_parquet(cli.home.store, manifest.day_key(day)) for day in manifest.days)
    return dict(index.unique("event_id")["session_id"].value_counts().iter_rows())


def test_a_session_of_one_file_a_call_keeps_its_id(cli, logs):
    for number, record in enumerate(calls(trace_id=SESSION)):
        write_log(logs / f"{number}.json", [record])
    assert stored_sessions(cli, logs) == {SESSION: 4}


def test_a_log_that_was_read_as_chat_counts_once_and_loses_nothing(cli, logs, monkeypatch):
    rotated_out, kept = calls(topic="menu", start=500), calls(trace_id="s1")
    write_log(logs / "proxy.jsonl", [*rotated_out, kept[0]])
    with monkeypatch.context() as earlier:
        formats = [each for each in registry.known_formats() if each.name != "litellm"]
        earlier.setattr(registry, "known_formats", lambda: formats)
        earlier.setattr(litellm_payload, "payload_of", lambda _: None)
        assert "s1" not in stored_sessions(cli, logs)
    write_log(logs / "proxy.jsonl", kept)
    sessions = stored_sessions(cli, logs)
    assert (sessions.pop("s1"), list(sessions.values())) == (4, [4])


@pytest.mark.parametrize(("is_byok", "cost"), [(False, 0.5), (True, None)])
def test_openrouters_cost_is_read_from_a_logged_response(save, is_byok, cost):
    call = calls()[0]
    usage = {"prompt_tokens": 9, "cost": 0.5, "cost_details": {}, "is_byok": is_byok}
    request, response = {"messages": call["messages"]}, call["response"] | {"usage": usage}
    events = turns(save([{"session_id": "s1", "request": request, "response": response}]))
    assert events.select("session_id", "logged_cost_usd").rows() == [("s1", None), ("s1", cost)]


def test_a_failed_call_gives_no_reply(save):
    failed = calls(status="failure", response={}, response_cost=0.0)[0]
    assert turns(save([failed]))["role"].to_list() == ["user"]
