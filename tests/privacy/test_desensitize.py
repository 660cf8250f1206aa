import json

import polars as pl
import pytest

from benchmarks.planted_secrets import Planted, Values, private_key
from netlift.core.event_columns import EVENT_COLUMNS, PARSED_SCHEMA
from netlift.privacy.audit import count_surviving_secrets
from netlift.privacy.desensitize import desensitize, redact_stored, stored_session_id
from netlift.privacy.hashing import keyed_hash
from netlift.settings.privacy import PrivacySettings

KEY = b"a key"
DEFAULTS = PrivacySettings()
API_KEY = "ghp_" + Values(0).chars("aB3xY7", 36)


def events(**columns):
    rows = pl.DataFrame(columns).to_dicts()
    return pl.DataFrame([{"event_id": "e", "session_id": "s"} | row for row in rows], PARSED_SCHEMA)


def stored(settings=DEFAULTS, **column):
    (name,) = column
    return desensitize(events(**column), KEY, settings)[0][name].to_list()


@pytest.mark.parametrize("name", [name for name, c in EVENT_COLUMNS.items() if c.is_log_text])
def test_no_text_column_keeps_a_key(name):
    assert API_KEY[4:] not in stored(**{name: [json.dumps({"note": API_KEY})]})[0]


def test_masks_are_counted_in_every_copy_and_other_columns_pass_through():
    frame = events(text=["a@example.com"] * 2, stdout=[API_KEY, None]).with_columns(extra=1)
    safe, counts = desensitize(frame, KEY, DEFAULTS)
    assert counts == {"email": 2, "api_key": 1}
    assert safe.drop("text", "stdout").equals(frame.drop("text", "stdout"))
    assert frame["text"][0] == "a@example.com"


def test_an_empty_frame_stays_as_it_is():
    empty = pl.DataFrame(schema=PARSED_SCHEMA)
    safe, counts = desensitize(empty, KEY, DEFAULTS)
    assert (safe.schema, safe.height, counts) == (PARSED_SCHEMA, 0, {})


def test_users_and_projects_are_hashed_with_the_key():
    assert stored(user_id=["u7", None]) == [keyed_hash(KEY, "user", "u7"), None]
    assert stored(project=["u7"]) == [keyed_hash(KEY, "project", "u7")]
    assert keyed_hash(KEY, "user", "u7") != keyed_hash(b"another", "user", "u7")
    assert keyed_hash(KEY, "user", "u7")[-24:] != keyed_hash(KEY, "project", "u7")[-24:]


@pytest.mark.parametrize("name", ["session_id", "task_id", "agent_id", "event_id"])
def test_sensitive_ids_stay_distinct(name):
    plain, first, second = stored(**{name: ["s1", "a@example.com/1", "b@example.com/1"]})
    assert plain == "s1"
    assert first != second
    assert "example" not in first + second


def test_a_logged_session_id_can_be_looked_up():
    ids = ["s1", "/home/ana/s1"]
    assert [stored_session_id(each, KEY, DEFAULTS) for each in ids] == stored(session_id=ids)


def test_model_names_are_unharmed():
    names = ["claude-3-5-sonnet@20240620", "ft:gpt-4o-2024-08-06:acme::9xKp2LmQ", "qwen2.5:7b"]
    assert stored(model_raw=names) == names


def test_identifying_attributes_are_hashed_and_others_kept():
    logged = [
        {
            "by": f"{name}@example.com",
            "accountId": index,
            "user": {"id": name},
            "tier": "pro",
            "n": 2,
        }
        for index, name in enumerate("ab")
    ]
    first, second = map(json.loads, stored(attributes=[json.dumps(each) for each in logged]))
    assert (first["tier"], first["n"]) == ("pro", 2)
    for field in ("by", "accountId", "user"):
        assert logged[0][field] != first[field] != second[field]


def test_a_masked_number_leaves_json_valid():
    (text,) = stored(tool_input=['{"card": 4111111111111111, "password": 123456, "n": 1}'])
    assert json.loads(text) == {"card": "[CARD]", "password": "[SECRET]", "n": 1}


def test_long_json_keeps_its_fields():
    content = "first\n" + "line\n" * 20_000 + "last"
    (text,) = stored(tool_input=[json.dumps({"content": content, "path": "/home/ana/a"})])
    document = json.loads(text)
    assert len(text) < 20_000
    assert document["path"] == "/home/[USER]/a"
    assert (document["content"][:5], document["content"][-4:]) == ("first", "last")


def test_long_json_of_short_fields_stays_valid():
    (text,) = stored(tool_input=[json.dumps([f"item {n}" for n in range(50_000)])])
    assert len(text) < 25_000
    assert "item 49999" in json.loads(text)["text"]


@pytest.mark.parametrize("filler", ["word\n", "word ", "x", "字"])
def test_long_output_keeps_its_head_and_tail(filler):
    (text,) = stored(stdout=["HEAD" + filler * 100_000 + "TAIL"])
    assert (text[:4], text[-4:]) == ("HEAD", "TAIL")
    assert 3_000 < len(text) < 4_100


@pytest.mark.parametrize("filler", [" ", "\n"])
def test_no_cut_leaves_part_of_a_secret(filler):
    values = Values(3)
    password, jwt = "q7" + values.token(), values.jwt() + values.chars("aB3xY7", 900)
    secrets = [(f"password: {password}", password), (API_KEY, API_KEY), (jwt, jwt)]
    secrets += [(f"- name: DB_PASSWORD\n  value: {password}", password)]
    secrets += [private_key(values) for _ in range(6)]
    cases = [
        Planted("", f"{head}\n{text}\n{tail}" if "\n" in text else f"{head} {text} {tail}", value)
        for text, value in secrets
        for size in range(0, 800, 13)
        for short, long in [(f"-{filler}" * (size // 2), f"-{filler}" * 2000)]
        for head, tail in [(short, long), (long, short)]
    ]
    texts = stored(PrivacySettings(max_output_chars=800), stdout=[case.text for case in cases])
    assert [text for case, text in zip(cases, texts, strict=True) if case.survives(text)] == []


def test_a_new_rule_reaches_stored_events_without_hashing_them_again():
    frame = events(text=["see CASE-12"], user_id=["u"], session_id=["a@example.com"])
    safe, _ = desensitize(frame, KEY, DEFAULTS)
    again, counts = redact_stored(safe, KEY, PrivacySettings(patterns={"case": r"CASE-\d+"}))
    assert again.equals(safe.with_columns(text=pl.lit("see [CASE]")))
    assert counts == {"case": 1}


def test_real_logs_are_stable_and_pass_the_audit(shared):
    from netlift import read_logs

    logged = read_logs(shared / "logs" / "codex")
    frame = pl.concat([pl.DataFrame(schema=PARSED_SCHEMA), logged], how="diagonal_relaxed")
    safe, counts = desensitize(frame, KEY, DEFAULTS)
    assert counts["user"] > 0
    assert counts["withheld"] == 0
    assert redact_stored(safe, KEY, DEFAULTS)[0].equals(safe)
    assert count_surviving_secrets(safe["stdout"], DEFAULTS) == 0


@pytest.mark.parametrize("column", ["text", "tool_input", "stdout", "session_id", "user_id"])
@pytest.mark.parametrize("padding", [0, 20_000])
def test_no_buffer_of_a_safe_frame_holds_what_was_masked_or_cut(column, padding):
    text = "word\n" * padding + "write to nina.kovac@example.com" + "\nword" * padding
    texts = [text, *(f"a harmless text, number {number}" for number in range(2000))]
    raw = pl.DataFrame([{column: text} for text in texts], PARSED_SCHEMA)
    safe, _ = desensitize(raw, b"key", PrivacySettings())
    assert b"nina.kovac" not in safe.write_ipc(None).getvalue()


def test_long_json_rows_are_cut_together_as_they_are_alone():
    line = f"word {API_KEY} " * 900
    documents = [{"a": line}, {"a": line, "b": line + "end"}, ["short"] * 9000]
    rows = [{"tool_input": text} for text in (*map(json.dumps, documents), line)]

    def cut(some):
        return desensitize(pl.DataFrame(some, PARSED_SCHEMA), KEY, DEFAULTS)[0]["tool_input"]

    assert cut(rows).to_list() == [cut([row]).item() for row in rows]
    assert cut(rows).str.contains("cut from").all()
    assert not cut(rows).str.contains(API_KEY).any()
