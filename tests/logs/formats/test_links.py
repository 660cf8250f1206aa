"""Records that refer to others in another file: ratings, sessions, responses and subagents."""

import csv
import io
import json

import pytest

import netlift
from netlift.intake.sources import register
from tests.collect.intake import stored_events
from tests.logs.formats import builders as logs
from tests.logs.formats.builders import ANSWER, ASK, otlp, otlp_logs, pairs, said, span, user
from tests.logs.samples import at

RATED = [("user", ASK), ("assistant", ANSWER), ("feedback", None)]
RATED += [("user", "and the import?"), ("assistant", "Fine.")]
HISTORY = [user(ASK), said(ANSWER), user("and the import?")]


def turns():
    first = logs.chat_span("m1", 0, HISTORY[:1], HISTORY[1], session="s1")
    first["attributes"] += pairs({"gen_ai.response.id": "resp-1"})
    return otlp(first, logs.chat_span("m2", 20, HISTORY, said("Fine."), session="s1", trace="t2"))


def log_record(name, second, attributes, **ids):
    time = span(name, second, {})["startTimeUnixNano"]
    return {"eventName": name, "timeUnixNano": time, "attributes": pairs(attributes), **ids}


def evaluation(more, **ids):
    thumb = {"gen_ai.evaluation.name": "user_feedback", "gen_ai.evaluation.score.label": "down"}
    return otlp_logs(log_record("gen_ai.evaluation.result", 900, thumb | more, **ids))


def annotation(annotator="HUMAN"):
    fields = {"name": "user_feedback", "score": 0, "annotator_kind": annotator}
    attributes = {f"trace.annotations.0.annotation.{name}": it for name, it in fields.items()}
    return otlp(span("a", 900, attributes, trace="t9", links=[{"traceId": "t1", "spanId": "m1"}]))


def blob_tables():
    common = {"project_id": "p", "timestamp": at(0), "bookmarked": False, "input": ASK}
    score = {"id": "sc", "name": "user_feedback", "value": 0, "data_type": "BOOLEAN"}
    return [
        [logs.generation(0, HISTORY[:1], HISTORY[1])],
        [logs.generation(2, HISTORY, said("Fine."), "t2")],
        [common | {"id": name, "session_id": "s1", "user_id": "kim"} for name in ("t1", "t2")],
        [score | {"trace_id": "t1", "timestamp": at(900)}],
    ]


RATINGS = {
    "by span": [[turns()], [evaluation({}, traceId="t1", spanId="m1")]],
    "by response": [[turns()], [evaluation({"gen_ai.response.id": "resp-1"})]],
    "in the same file": [[turns(), evaluation({"gen_ai.response.id": "resp-1"})]],
    "annotation": [[turns()], [annotation()]],
    "blob export": blob_tables(),
}


@pytest.fixture
def read_apart(save, tmp_path):
    def read(files):
        for number, records in enumerate(files):
            save(records, f"logs/{number}.json")
        return netlift.read_logs(tmp_path / "logs").sort("timestamp", maintain_order=True)

    return read


@pytest.mark.parametrize("kind", RATINGS)
def test_a_late_rating_goes_to_the_reply_that_it_names(read_apart, kind):
    events = read_apart(RATINGS[kind])
    assert events.select("role", "text").rows() == RATED
    assert events["session_id"].unique().to_list() == ["s1"]
    assert events["feedback"][2] == "down"


@pytest.mark.parametrize("order", [1, -1])
def test_a_home_links_files_in_whatever_order_they_arrive(cli, save, order):
    for number, records in enumerate(blob_tables()[::order]):
        register(cli.home, [str(save(records, f"logs/{number}.json").parent)])
        events = stored_events(cli.home)
    assert events.sort("position").select("role", "text").rows() == RATED
    assert events.select("session_id", events["user_id"].is_null()).unique().rows() == [
        ("s1", False)
    ]


def gemini_family(save):
    """Saves a chat and its subagent's file, which is left outside the chat's folder."""
    parent, child = "5b1f0c3e-7d21-4a6b-9c84-2e90f1a7d3b6", "9e4a27c1-3f58-4b0d-8a16-c7d52e8f6b39"
    reply = {"id": "m2", "type": "gemini", "model": "g", "tokens": {"input": 9}}
    chat = [logs.GEMINI_PROMPT, reply | {"timestamp": at(9), "content": ANSWER}]
    save([logs.GEMINI_HEADER | {"sessionId": parent}, *chat], "chats/session.jsonl")
    work = [logs.GEMINI_PROMPT | {"timestamp": at(3)}, reply | {"timestamp": at(4), "content": "x"}]
    header = logs.GEMINI_HEADER | {"sessionId": child, "kind": "subagent"}
    path = save([header, *work], f"chats/{child}.jsonl")
    (path.parent / parent).mkdir()
    return path, parent


def test_a_gemini_subagent_joins_the_session_that_its_folder_names(cli, save):
    path, parent = gemini_family(save)
    register(cli.home, [str(path.parent)])
    assert stored_events(cli.home)["session_id"].n_unique() == 2
    path.rename(path.parent / parent / path.name)
    for events in (stored_events(cli.home), netlift.read_logs(path.parent)):
        assert events["session_id"].to_list() == [parent] * 4
        assert events.sort("timestamp")["role"].to_list() == ["user", "system", *["assistant"] * 2]
        assert events["input_tokens"].sum() == 18


def test_a_models_annotation_is_no_rating(read_apart):
    assert read_apart([[turns()], [annotation("LLM")]])["feedback"].null_count() == 4


def test_langfuses_tables_read_alike_as_csv(read_apart):
    def as_csv(rows):
        text = io.StringIO()
        writer = csv.DictWriter(text, list(rows[0]))
        writer.writeheader()
        for row in rows:
            # The UI writes times as JSON, quotes included.
            is_plain = {
                name: isinstance(it, str) and "Time" not in name for name, it in row.items()
            }
            writer.writerow({k: it if is_plain[k] else json.dumps(it) for k, it in row.items()})
        return text.getvalue()

    events = read_apart([as_csv(rows) for rows in blob_tables()])
    assert events.select("role", "text").rows() == RATED
    assert (events["input_tokens"].sum(), set(events["user_id"])) == (200, {"kim"})


def test_a_time_that_a_spreadsheet_rewrote_is_refused(save):
    row = logs.generation(0, HISTORY[:1], HISTORY[1], startTime="05/10/2026 09:00")
    with pytest.raises(netlift.InputError, match="not ISO 8601"):
        netlift.read_logs(save([row]))


CALL = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "atlas"}
CALL |= {"gen_ai.usage.input_tokens": 100}


def details(second, history, reply, **ids):
    said_ = {"gen_ai.input.messages": history, "gen_ai.output.messages": [reply]}
    return log_record("gen_ai.client.inference.operation.details", second, CALL | said_, **ids)


@pytest.mark.parametrize("ids", [{}, {"traceId": "t1", "spanId": "handler"}])
def test_each_event_is_a_call_where_it_has_no_span_of_its_own(read_apart, ids):
    calls = details(0, HISTORY[:1], HISTORY[1], **ids), details(9, HISTORY, said("Fine."), **ids)
    events = read_apart([[otlp_logs(*calls)]])
    assert events["text"].to_list() == [ASK, ANSWER, "and the import?", "Fine."]
    assert (events["input_tokens"].sum(), events["session_id"].n_unique()) == (200, 1)


def test_a_call_whose_span_and_words_arrive_apart_counts_once(read_apart):
    words = otlp_logs(details(2, HISTORY[:1], HISTORY[1], traceId="t1", spanId="m"))
    events = read_apart([[otlp(span("m", 0, CALL))], [words]])
    assert events.select("text", "input_tokens").rows() == [(ASK, None), (ANSWER, 100)]


def chain():
    call = {"type": "function_call", "call_id": "c1", "name": "bash", "arguments": '{"cmd": "ls"}'}
    output = {"type": "function_call_output", "call_id": "c1", "output": "Exit code: 2"}
    steps = [(ASK, said(ANSWER)), ("go on", call), ([output], said("Done."))]
    steps += [("go on", said("Done.")), ("go on", said("Done."))]
    return [
        {
            "timestamp": at(n),
            "request": {"input": sent, "previous_response_id": f"resp_{n - 1}" if n else None},
            "response": {"id": f"resp_{n}", "object": "response", "output": [reply]},
        }
        for n, (sent, reply) in enumerate(steps)
    ]


@pytest.mark.parametrize("files", [[chain()], [[call] for call in reversed(chain())]])
def test_chained_responses_are_one_session(read_apart, files):
    events = read_apart(files)
    assert events["session_id"].n_unique() == 1
    assert events.filter(role="user")["text"].to_list() == [ASK, *["go on"] * 3]
    assert events.filter(role="tool")["exit_code"].to_list() == [2 if len(files) == 1 else None]


def test_a_chain_whose_start_is_lost_is_still_one_session(read_apart):
    assert read_apart([chain()[1:]])["session_id"].n_unique() == 1


@pytest.mark.parametrize(
    "reference", [{"trajectory_path": "./1.json"}, {"session_id": logs.CALL}], ids=["path", "id"]
)
def test_an_atif_subagent_with_a_session_id_of_its_own_joins_its_parent(read_apart, reference):
    observation = {"results": [{"subagent_trajectory_ref": [reference]}]}
    delegation = {"source": "agent", "message": "Delegating.", "observation": observation}
    parent = logs.atif({"source": "user", "message": ASK}, delegation)
    helper = logs.atif({"source": "user", "message": "That is wrong."}, session_id=logs.CALL)
    events = read_apart([[parent], [helper]])
    assert events.filter(role="user").select("text", "agent_id").rows() == [(ASK, None)]
    assert events["session_id"].n_unique() == 1
