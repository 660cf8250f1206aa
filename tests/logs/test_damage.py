import gzip
import json

import pytest

from netlift.logs import streams
from netlift.logs.errors import NotALog, UnreadableLog
from netlift.logs.json_text import CUT, TOO_DEEP, TOO_LONG
from tests.logs.samples import Claude, jsonl, parse, prompt

ONE, TWO, THREE = (jsonl([prompt(text, attributes={"k": 1})]) for text in ("one", "two", "three"))


@pytest.mark.parametrize(
    ("content", "texts", "reasons"),
    [
        (ONE + TWO[:30], ["one"], {CUT: 1}),
        (ONE + TWO[:-2], ["one"], {CUT: 1}),
        (ONE[:-1] + TWO + THREE, ["one", "two", "three"], {}),
        (ONE + TWO[:45] + THREE, ["one", "three"], {CUT: 1}),
        (ONE + TWO[:15] + THREE, ["one", "three"], {CUT: 1}),
        (ONE[:30] + b"\n" + TWO, ["two"], {CUT: 1}),
        (ONE[20:] + TWO, ["two"], {"not valid JSON": 1}),
        (ONE + b"\0" * 5000 + TWO, ["one", "two"], {}),
        (b"\0" * 100_000 + ONE, ["one"], {}),
        (b"\0" + ONE, ["one"], {}),
        (ONE[:30] + b"\0" * 50 + TWO, ["two"], {CUT: 1}),
        (ONE.replace(b"one", b"o\xff\xfee") + TWO, ["o\ufffd\ufffde", "two"], {}),
        (ONE.replace(b"one", rb"\ud83d \ud83d\ude00 \\ud83d"), ["\ufffd 😀 \\ud83d"], {}),
        (ONE.replace(b"one", "a\u2028b\x85c".encode()), ["a\u2028b\x85c"], {}),
        (ONE.replace(b'"k": 1', b'"k": NaN'), ["one"], {}),
        (ONE + b"[]\n" + TWO, ["one", "two"], {"record is not a JSON object": 1}),
        (ONE + b'42\n"text"\nnull\n', ["one"], {"not valid JSON": 3}),
        (ONE + b'{"a":' * 100_000 + b"\n" + TWO, ["one", "two"], {TOO_DEEP: 1}),
    ],
    ids=lambda value: "log" if isinstance(value, bytes) else None,
)
def test_whole_records_survive_and_losses_are_counted(save, content, texts, reasons):
    parsed = parse(save(content))
    assert (parsed.column("text"), parsed.reasons) == (texts, reasons)


def test_typed_readers_get_the_same_repairs(save):
    one, two, three = jsonl(Claude().user("one").user("two").user("3").rows).splitlines(True)
    parsed = parse(save(one.replace(b"one", rb"one\udc00") + two[:-20] + three))
    assert (parsed.column("text"), parsed.reasons) == (["one\ufffd", "3"], {CUT: 1})


def test_field_that_first_appears_late_is_read(save):
    records = [*(prompt("a", second) for second in range(3000)), prompt("b", 3000, outcome=1)]
    assert parse(save(records)).column("outcome")[-1] == 1


@pytest.mark.parametrize("indent", [None, 2])
def test_large_array_loses_only_its_damaged_records(save, indent):
    texts = [f"{number} " + "é😀" * 50 for number in range(3000)]
    content = json.dumps([prompt(text) for text in texts], indent=indent, ensure_ascii=False)
    parsed = parse(save(content.replace('"1500 ', "1500 ")[:-30]))
    assert parsed.column("text") == texts[:1500] + texts[1501:-1]
    assert len(parsed.rejects) == 2


def test_csv_row_cut_inside_quotes_does_not_swallow_the_rest(save):
    table = 'session_id,role,text\ns,user,"cut\ns,user,one\ns,user,"two"\ns,user,a,b\ns,us'
    parsed = parse(save(table))
    assert parsed.column("text") == ["one", "two"]
    assert [line for line, _ in parsed.rejects] == [2, 5, 6]


def test_cut_gzip_keeps_what_came_before(save):
    packed = gzip.compress(jsonl(prompt(f"turn {number}") for number in range(2000)))
    parsed = parse(save(packed[: len(packed) // 2]))
    assert 500 < parsed.events.height < 2000
    assert "compressed data is cut short or damaged" in parsed.reasons


def test_gzip_cut_within_its_first_record_is_unreadable_not_unrelated(save):
    packed = gzip.compress(jsonl([prompt(" ".join(map(str, range(5000))))]))
    with pytest.raises(UnreadableLog, match=r"can be read \(compressed data is cut short"):
        parse(save(packed[: len(packed) // 2]))


def test_overlong_line_is_skipped(save):
    parsed = parse(save(ONE + jsonl([prompt("x" * 3_000_000)]) + TWO), max_record_mb=1)
    assert (parsed.column("text"), parsed.rejects) == (["one", "two"], [(2, TOO_LONG)])


def test_overlong_document_is_refused(save):
    with pytest.raises(UnreadableLog, match="max_record_mb"):
        parse(save(json.dumps([prompt("x" * 3_000_000)])), max_record_mb=1)


def test_file_that_expands_without_end_is_refused(save, monkeypatch):
    monkeypatch.setattr(streams, "FREE_EXPANSION", 1 << 20)
    with pytest.raises(UnreadableLog, match="max_expansion"):
        parse(save(gzip.compress(ONE + b"\0" * 8_000_000)))


def test_unfinished_parquet_is_named(save):
    with pytest.raises(UnreadableLog, match="Parquet"):
        parse(save(b"PAR1" + b"\x15" * 100))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "binary"),
        (b"PK\x03\x04\0", "save it as CSV"),
        (b'{\n  "name": "app"\n}', "no known log format"),
        (b"# Notes\n\nA log looks\nlike this:\n" + ONE + b"and so on.\n", "not JSON"),
        (b"[2026-03-14] started\n" * 10, "no record in it|cut short"),
    ],
)
def test_unrelated_file_is_no_log(save, content, cause):
    with pytest.raises(NotALog, match=cause):
        parse(save(content))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"[" + ONE + b"," + b'{"a":x},' * 2000, "not valid JSON"),
        (b"session_id,role,text\n" + b'a","\n' * 2000, "quotes do not pair up"),
    ],
    ids=["array", "CSV"],
)
def test_file_that_is_damaged_throughout_is_refused(save, content, cause):
    with pytest.raises(UnreadableLog, match=cause):
        parse(save(content))
