"""One log, as people, Windows and spreadsheets save it."""

import gzip
import json

import pytest
import zstandard

import netlift
from netlift.logs.errors import NotALog, UnreadableLog
from netlift.settings.config import parse_config
from tests.logs.samples import at, jsonl, parse, prompt

RECORDS = [
    prompt('café, "please"', 0, propensity=0.25),
    {"session_id": "s1", "timestamp": at(1), "role": "assistant", "text": "a\nb"}
    | {"input_tokens": 1200},
]
LINES = jsonl(RECORDS).decode()
HEADER = "session_id,timestamp,role,text,propensity,input_tokens\n"
ROWS = f's1,{at(0)},user,"café, ""please""",0.25,\ns1,{at(1)},assistant,"a\nb",,1200\n'
TABLE = HEADER + ROWS
GERMAN = (
    "sep=;\nSession ID;TIMESTAMP;Role;Text;Propensity;Input Tokens\n"
    's1;14.03.2026 09:00:05;User;"café, ""please""";0,25;\n'
    's1;14.03.2026 09:00:06;Assistant;"a\nb";;1.200\n;;;;;\n'
)
FORMS = {
    "byte order mark": LINES.encode("utf-8-sig"),
    "UTF-16": LINES.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 with no mark": LINES.encode("utf-16-be"),
    "UTF-32": LINES.encode("utf-32"),
    "Windows-1252": LINES.encode("cp1252"),
    "blank lines": "\n" + LINES.replace("\n", "\n\n"),
    "trailing commas": LINES.replace("}\n", ",}\n"),
    "numbers as strings": LINES.replace("0.25", '"0.25"').replace("1200", '"1,200"'),
    "camel case": LINES.replace("session_id", "sessionId").replace("input_t", "inputT"),
    "array": json.dumps(RECORDS),
    "indented array": json.dumps(RECORDS, indent=2),
    "indented objects": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "wrapped array": json.dumps({"events": RECORDS}),
    "gzip in two members": b"".join(gzip.compress(jsonl([record])) for record in RECORDS),
    "zstd in two frames": b"".join(zstandard.compress(jsonl([record])) for record in RECORDS),
    "CSV": TABLE,
    "CSV from Excel": TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
    "CSV from an old Mac": TABLE.replace("\n", "\r"),
    "CSV in Windows-1252": TABLE.encode("cp1252"),
    "CSV in gzip and UTF-16": gzip.compress(TABLE.encode("utf-16")),
    "CSV under a title": "Agent sessions, March\n,,\n" + TABLE,
    "CSV with its header twice": HEADER + TABLE,
    "CSV with placeholders": TABLE.replace(",,1200", ",N/A,1200.0").replace("0.25", "25%"),
    "German CSV": GERMAN,
    "tabs": GERMAN.replace(";", "\t"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_events_and_ids(save, form):
    parsed = parse(save(FORMS[form]))
    assert parsed.rejects == []
    assert parsed.rows("text", "propensity", "input_tokens") == [
        ('café, "please"', 0.25, None),
        ("a\nb", None, 1200),
    ]
    assert parsed.events.equals(parse(save(LINES)).events)


def test_csv_text_is_kept_as_written(save):
    texts = ["  indented", "N/A", "007", 'a 5" disk', "x" * 200_000]
    parsed = parse(save("session_id,role,text\n" + "".join(f"s,user,{text}\n" for text in texts)))
    assert parsed.column("text") == texts


def dated_table(*dates):
    return "session_id,role,timestamp\n" + "".join(f"s,user,{date} 09:00\n" for date in dates)


def test_ambiguous_dates_are_refused_with_the_fix(save):
    with pytest.raises(UnreadableLog, match=r"line 2 is ambiguous.*logs\.date_order"):
        parse(save(dated_table("01/02/2026", "03/02/2026")))


def test_a_later_date_or_the_setting_settles_the_order(save):
    by_file = parse(save(dated_table("01/02/2026", "13/02/2026")))
    by_setting = parse(save(dated_table("01/02/2026")), date_order="month-first")
    assert [it.column("timestamp")[0].month for it in (by_file, by_setting)] == [2, 1]


@pytest.mark.parametrize(
    "content",
    [
        "thread,role,body,text\nt1,user,hi,x\n",
        '{"thread":"t1","role":"user","body":"hi","text":"x"}',
    ],
)
def test_own_column_names_are_asked_for_and_then_mapped(save, tmp_path, content):
    with pytest.raises(NotALog, match=r"no session_id field.*logs\.columns"):
        parse(save(content))
    save('[logs.columns]\nsession_id = "Thread"\ntext = "body"\n', "netlift.toml")
    events = netlift.read_logs(save(content), home=tmp_path)
    assert events.select("session_id", "text").rows() == [("t1", "hi")]


def test_mapping_the_wrong_way_round_is_named():
    with pytest.raises(netlift.InputError, match="`thread` in columns is no field"):
        parse_config('[logs.columns]\nthread = "session_id"')


def test_two_columns_of_one_name_are_refused(save):
    with pytest.raises(UnreadableLog, match="two text columns"):
        parse(save("session_id,role,text,text\ns,user,a,b\n"))
