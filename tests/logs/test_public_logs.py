import json

import polars as pl
import pytest

import netlift
from netlift.logs.formats.claude_code import UNFINISHED_CALL
from tests.logs.samples import parse


def counts(events):
    # The published counts leave out the subagents that a main agent's file only echoes.
    if events["agent_id"].has_nulls() and "claude-code" in events["harness"]:
        events = events.filter(pl.col("agent_id").is_null())
    shell = events.filter("is_shell")
    return {
        "sessions": events["session_id"].n_unique(),
        "human_turns": (events["role"] == "user").sum(),
        "tool_calls": (events["role"] == "tool").sum(),
        "shell_calls": shell.height,
        "shell_nonzero": shell.filter(pl.col("exit_code") != 0).height,
        "models": sorted(events["model_raw"].drop_nulls().unique()),
    }


@pytest.mark.parametrize("log_format", ["claude-code", "codex"])
def test_counts_match_the_published_ones(shared, log_format):
    published = json.loads((shared / "logs" / "expected.json").read_text())
    wanted = {name: it for name, it in published.items() if it.pop("format") == log_format}
    found = {name: counts(netlift.read_logs(shared / "logs" / name)) for name in wanted}
    assert wanted
    assert {name: {key: found[name][key] for key in it} for name, it in wanted.items()} == wanted


def test_codex_tokens_add_up_to_the_logged_totals(shared):
    for path in sorted((shared / "logs" / "codex").rglob("*.jsonl")):
        payloads = (json.loads(line)["payload"] for line in path.read_bytes().splitlines())
        infos = [it["info"] for it in payloads if it.get("type") == "token_count" and it["info"]]
        calls = {str(info["total_token_usage"]): info["last_token_usage"] for info in infos[::-1]}
        logged = sum(call["output_tokens"] for call in calls.values())
        assert parse(path).events["output_tokens"].sum() == logged, path.name


def test_half_a_log_gives_ids_that_the_whole_log_keeps(shared, save):
    for folder in ("claude-code", "codex"):
        for path in sorted((shared / "logs" / folder).rglob("*.jsonl")):
            lines = path.read_bytes().splitlines(keepends=True)
            half = parse(save(b"".join(lines[: len(lines) // 2 + 1])))
            whole = parse(path)
            assert whole.events["event_id"].is_unique().all(), path.name
            keys = ("event_id", "session_id", "role")
            finished = {row for row in half.rows(*keys) if not row[0].startswith(UNFINISHED_CALL)}
            assert finished <= set(whole.rows(*keys)), path.name
