"""Seeded property tests of the readers."""

import csv
import io
import json
from contextlib import suppress
from copy import deepcopy

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from netlift import read_logs
from netlift.core.event_columns import PARSED_SCHEMA
from netlift.logs.errors import NotALog, UnreadableLog
from netlift.settings.logs import NATIVE_FIELDS
from tests.logs.samples import Claude, Codex, jsonl, parse, prompt

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=120,
    suppress_health_check=list(HealthCheck),
)
texts = st.text(st.characters(codec="utf-8", exclude_characters="\0\r\x1a\ufeff"), min_size=1)
prompts = st.lists(st.builds(prompt, texts, st.none() | st.integers(0, 3)), min_size=1, max_size=6)
any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=4,
)
CLAUDE = Claude().user("a").queue("enqueue", "b").queue("remove").call("ls").result("x")
CLAUDE.assistant("c", usage={"input_tokens": 1}).user("[Request interrupted by user]")
CODEX = Codex().user("a").call("shell", command=["ls"]).tokens(1, 1).output("Exit code: 1\n")
CODEX.assistant("b").tokens(2, 3).user("a").event("turn_aborted", reason="interrupted")
logs = st.sampled_from([CLAUDE.rows, CODEX.rows, [prompt("a"), prompt("a", 1), prompt("a")]])


@seeded
@given(records=prompts, delimiter=st.sampled_from(",;\t"))
def test_lines_array_and_csv_agree(save, records, delimiter):
    table = io.StringIO()
    writer = csv.DictWriter(table, ["session_id", "text", "timestamp", "role"], delimiter=delimiter)
    writer.writeheader()
    writer.writerows(records)
    events = parse(save(records)).events
    assert events["text"].to_list() == [record["text"] for record in records]
    assert parse(save(json.dumps(records, indent=1))).events.equals(events)
    assert parse(save(table.getvalue())).events.equals(events)


@seeded
@given(rows=logs, data=st.data())
def test_log_cut_anywhere_gives_only_ids_that_the_whole_log_has(save, rows, data):
    content = jsonl(rows)
    cut = data.draw(st.integers(content.index(b"\n"), len(content)))
    early = parse(save(content[:cut])).column("event_id")
    assert set(early) <= set(parse(save(content)).column("event_id"))


@seeded
@given(records=prompts, data=st.data())
def test_whole_record_survives_any_cut_record_before_it(save, records, data):
    cut = jsonl(records[:1])
    cut = cut[: data.draw(st.integers(1, len(cut) - 2))]
    parsed = parse(save(cut + jsonl(records)))
    assert parsed.events.height == len(records)
    assert len(parsed.rejects) == 1


@settings(seeded, max_examples=30)
@given(records=prompts)
def test_reading_a_file_twice_changes_nothing(save, records):
    assert read_logs(save(records), save(records, "copy")).equals(read_logs(save(records)))


@seeded
@given(fields=st.dictionaries(st.sampled_from(NATIVE_FIELDS), any_json, max_size=3))
def test_any_native_record_is_read_or_rejected(save, fields):
    parsed = parse(save([prompt("first"), prompt("second") | fields]))
    assert parsed.events.schema == PARSED_SCHEMA
    assert parsed.records + len(parsed.rejects) == 2


@settings(seeded, max_examples=400)
@given(rows=logs, value=any_json, data=st.data())
def test_wrong_value_anywhere_in_a_row_never_loses_the_file(save, rows, value, data):
    damaged = deepcopy(rows)
    holder, key = damaged, data.draw(st.integers(0, len(rows) - 1))
    while isinstance(inner := holder[key], dict | list) and inner and data.draw(st.integers(0, 4)):
        keys = list(inner) if isinstance(inner, dict) else range(len(inner))
        holder, key = inner, data.draw(st.sampled_from(keys))
    holder[key] = value
    assert parse(save([rows[0], *damaged])).events.height > 0


@seeded
@given(
    start=st.sampled_from([b"", b"{", b"[", b"\x1f\x8b", b"session_id,role\n"]), rest=st.binary()
)
def test_any_bytes_are_read_or_refused_by_name(save, start, rest):
    with suppress(NotALog):
        try:
            assert parse(save(start + rest)).events.schema == PARSED_SCHEMA
        except UnreadableLog as problem:
            assert "reader failed" not in problem.reason
