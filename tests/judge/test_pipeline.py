"""The judge on a home that the pipeline built: labelling the sample, and inside user_turns."""

import json
import shutil

import polars as pl
import pytest

from netlift.stages.labelled_segments import labelled_segments
from netlift.stages.labels import Labels, forget_sessions, read_labels
from netlift.stages.session_rows import read_rows
from tests.homes import Cli, session, write_log
from tests.judge.servers import Raw, serving

DAYS = ("2026-03-01", "2026-03-02")
LATEST = f"from net_improvement where day = '{DAYS[1]}' and task_type = 'all' order by model"
FIRST_PASS = f"select * from ({LATEST}) where metric = 'first_pass'"


def sessions():
    """Two models look alike to the classifier. To the judge, most of one's users are sarcastic."""
    for n in range(96):
        model, day = f"house-{n % 2}", DAYS[n // 48]
        is_sarcastic = n % 2 and n % 8 != 1
        reaction = "it still fails" if n % 12 < 2 else "thanks!" if is_sarcastic else "thanks"
        yield from session(f"chat-{n}", f"{day}T09:{n % 48:02}", model, reaction)


def read_sarcasm(exchange):
    return "confirm" if exchange["user_said"] == "thanks" else "failure"


LONG = [
    {"role": "user", "text": "add a login page"},
    {"role": "assistant", "text": "Which style?"},
    {"role": "user", "text": "hmm the thing from before maybe, whichever"},
    {"role": "assistant", "text": "Starting."},
    {"role": "tool", "tool_name": "Edit", "tool_input": "{}"},
    {"role": "tool", "tool_name": "Read", "tool_input": "{}"},
    {"role": "assistant", "text": "House-0, by Anthropic, mailed ana@example.com."},
    {"role": "assistant", "text": "A subagent's words.", "agent_id": "sub"},
    {"role": "user", "text": "stop"},
    {"role": "user", "text": "continue"},
]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """With a judge that is set up but not asked for."""
    folder = tmp_path_factory.mktemp("built")
    cli = Cli(folder / "home")
    long = [
        {"session_id": "long", "timestamp": f"{DAYS[0]}T11:0{n}:00Z", "model": "house-0", **event}
        for n, event in enumerate(LONG)
    ]
    with serving() as server:
        cli.configure(server.settings())
        cli("run", write_log(folder / "log.jsonl", [*sessions(), *long]))
        assert server.requests == []
    return cli.path


@pytest.fixture
def cli(built, tmp_path, server):
    server.answer = read_sarcasm
    return Cli(shutil.copytree(built, tmp_path / "home"))


def test_the_judges_sample_corrects_the_leaderboard_the_stored_table_and_the_report(cli, server):
    cli.configure(server.settings())
    assert abs(cli.sql(FIRST_PASS)[0]["net_gain"]) < 0.05
    result = cli("label", "--judge")
    assert result.err.index(f"goes to arbiter-7b at {server.url}") < result.err.index("judge...")
    assert "a model, arbiter-7b" in " ".join(result.out.split())
    stored = cli.sql(FIRST_PASS)
    assert stored[0]["net_gain_low"] > 0.1
    assert "Corrected" in stored[0]["note"]
    assert "a model, arbiter-7b" in stored[0]["note"]
    asked = json.loads(cli("leaderboard", "--metric", "first_pass", "--format", "json").out)
    assert [r["net_gain"] for r in stored] == pytest.approx([r["net_gain"] for r in asked])
    assert "a model, arbiter-7b" in (cli.path / "report.html").read_text("utf-8")
    assert cli.column("select distinct intent from user_turns where session_id = 'chat-3'") == [
        "confirm"
    ]

    calls = len(server.requests)
    assert "goes to" not in cli("label", "--judge").err
    assert len(server.requests) == calls

    gone = min(read_labels(cli.home).sessions)
    forget_sessions(cli.home, [gone])
    kept = [*cli.path.glob("labels/*"), *cli.path.glob("warehouse/judge/answers/*")]
    assert len(kept) == 3
    assert not any(f'"{gone}"' in path.read_text() for path in kept)


def test_an_unfinished_sample_corrects_nothing(cli, server):
    cli.configure(server.settings("max_tokens_per_day = 5000"))
    assert "budget" in cli("label", "--judge", expect=1).err
    assert len(server.requests) > 20
    assert read_labels(cli.home).sessions == set()


def test_a_persons_labels_stand_and_two_judges_never_mix(cli, server, monkeypatch):
    monkeypatch.setattr("netlift.cli.building.build_stale", lambda home: None)
    monkeypatch.setattr("builtins.input", iter(["other", "q"]).__next__)
    cli("label", "--from", DAYS[1], "--sessions", 2)
    by_person = read_labels(cli.home).intents
    cli.configure(server.settings())
    cli("label", "--judge", "--to", DAYS[0], "--sessions", 2, expect=None)
    cli("label", "--judge", "--from", DAYS[1], "--sessions", 2, expect=None)
    assert len(read_labels(cli.home).judge.intents) == 8
    cli.configure(server.settings(model="second"))
    result = cli("label", "--judge", "--from", DAYS[1], "--sessions", 2, expect=None)
    assert "arbiter-7b, were dropped" in result.err
    labels = read_labels(cli.home)
    assert (labels.judge.model, len(labels.sessions), labels.intents) == ("second", 4, by_person)
    turns = labels.with_labels(read_rows(cli.home, "user_turns", by_person))
    assert turns["label"].to_list() == ["other"]


def test_an_outage_blocks_whole_days_and_no_rebuild_asks_twice(cli, server):
    cli.configure(server.settings("classify = 'all'\nretries = 0\nconcurrency = 1"))
    server.answer = lambda it: read_sarcasm(it) if len(server.requests) <= 60 else Raw(429)
    result = cli("run", expect=1)
    assert "The judge has 99 turns to label" in result.err
    assert f"Blocked at user_turns: {DAYS[0]}: the judge at" in result.err
    assert len(server.requests) == 63
    row = cli.sql(FIRST_PASS)[0]
    assert (row["days_missing"], row["n"]) == ([DAYS[0]], 24)
    ranked = json.loads(cli("leaderboard", "--metric", "first_pass", "--format", "json").out)
    assert [each["n"] for each in ranked] == [24, 24]

    server.answer = read_sarcasm
    cli("run")
    assert len(server.requests) == 99 + 3
    row = cli.sql(FIRST_PASS)[0]
    assert row["net_gain_low"] > 0.1
    assert "+judge:arbiter-7b@" in row["classifier_version"]
    assert "a model, arbiter-7b" in row["note"]
    assert cli.column("select distinct confidence from user_turns") == [1]
    seen = {exchange["user_said"]: exchange for exchange in server.exchanges}
    assert seen["continue"] == {
        "earlier_prompts": [LONG[2]["text"], "stop"],
        "agent_did": "tool calls: 2, of which file edits: 1",
        "agent_said": "[MODEL], by [MODEL], mailed [EMAIL].",
        "user_said": "continue",
    }
    assert "house-" not in json.dumps(server.requests).lower()

    turns = cli.sql("from user_turns order by all")
    cli.home.empty_caches()
    cli("backfill", "--from", DAYS[0], "--to", DAYS[1])
    cli("label", "--judge", "--sessions", 50)
    assert len(server.requests) == 99 + 3
    assert cli.sql("from user_turns order by all") == turns


def test_the_judge_says_where_tasks_open_in_the_sample_and_in_the_pipeline(cli, server):
    def every_turn_is_new(exchange):
        return '{"intent": "failure", "new_work": true}'

    server.answer = every_turn_is_new
    tasks = "select state from tasks where session_id = 'chat-0' order by started_at"
    before = cli.column(tasks)
    assert before == ["abandoned"]
    cli.configure(server.settings())
    cli("label", "--judge")
    assert cli.column(tasks) == before
    assert labelled_segments(cli.home)["first_pass"].min() == 1

    cli.configure(server.settings("classify = 'all'"))
    cli("run")
    assert cli.column(tasks) == ["clean"]
    assert cli.column("select distinct is_new_work from user_turns") == [True]


def test_only_unsure_turns_go_to_the_judge(cli, server):
    cli.configure(server.settings("classify = 'unsure'\nunsure_below = 0.99"))
    before = cli.sql("from user_turns where confidence >= 0.99 order by all")
    cli("run")
    assert [exchange["user_said"] for exchange in server.exchanges] == [LONG[2]["text"]]
    assert cli.column("select intent from user_turns where confidence = 1") == ["failure"]
    assert cli.sql("from user_turns where confidence < 1 order by all") == before


def test_a_persons_other_reading_drops_the_judges_new_work():
    turns = pl.DataFrame({"event_id": ["a", "b"], "intent": "request", "is_new_work": True})
    labels = Labels(intents={"s": {"a": "request", "b": "correction"}})
    assert labels.with_labels(turns).select(labels.is_new_work()).rows() == [(True,), (None,)]
