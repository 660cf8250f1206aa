"""Small files that would take far too much memory, time or stack. None stops another file."""

import gzip
import json
import re
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from netlift.intake import file_groups
from netlift.intake.ingest import ingest
from netlift.intake.sources import register
from netlift.logs import log_input
from netlift.logs.errors import UnreadableLog
from netlift.logs.json_text import TOO_DEEP
from quality_checks.gate import audit
from tests.collect.intake import rejected, stored_events
from tests.logs.samples import jsonl, parse, prompt

MEGABYTE = "x" * 2**20
# Prints why each file is refused, within 2 GB of memory and two minutes of processor time.
CAPPED_READER = """
import resource, sys, netlift
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
for path in sys.argv[1:]:
    try:
        print(netlift.read_logs(path).height)
    except netlift.InputError as error:
        print(error)
"""


def repeated(text, times):
    return pa.DictionaryArray.from_arrays(pa.repeat(pa.scalar(0, pa.int32()), times), [text])


def write_parquet(path, rows, options=None, **columns):
    table = pa.table({"session_id": repeated("s", rows), "role": repeated("user", rows), **columns})
    pq.write_table(table, path, compression="zstd", store_schema=False, **options or {})
    return path


@pytest.mark.skipif(sys.platform != "linux", reason="the limits are Linux's")
def test_files_that_expand_hugely_are_refused_under_a_cap(tmp_path, save):
    one_row = pa.ListArray.from_arrays([0, 20_000], repeated(MEGABYTE, 20_000))
    prefixed = {"use_dictionary": False, "column_encoding": {"text": "DELTA_BYTE_ARRAY"}}
    texts = pa.chunked_array([pa.array([MEGABYTE] * 10)] * 40)
    blank = gzip.compress(b"\n" * 2**20) * 200
    paths = [
        write_parquet(tmp_path / "texts", 20_000, text=repeated(MEGABYTE, 20_000)),
        write_parquet(tmp_path / "rows", 5_000_000),
        write_parquet(tmp_path / "list", 1, text=one_row),
        write_parquet(tmp_path / "prefixes", 400, prefixed | {"data_page_size": 2**26}, text=texts),
        save(blank, "blank"),
        save(gzip.compress(jsonl([prompt("hi")])) + blank, "blank after a record"),
        save(gzip.compress(b'session_id,role,text\ns,user,"') + blank, "blank in a cell"),
    ]
    assert max(path.stat().st_size for path in paths) < 2**20
    said = subprocess.check_output([sys.executable, "-c", CAPPED_READER, *paths], text=True)
    causes = re.findall("max_expansion|blank lines|close its quote", said)
    assert causes == ["max_expansion"] * 4 + ["blank lines"] * 2 + ["close its quote"]


@pytest.mark.parametrize("encoding", ["PLAIN", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_measuring_lets_every_kind_of_column_through(tmp_path, encoding):
    path = write_parquet(
        tmp_path / "log",
        2,
        {"use_dictionary": False, "column_encoding": {"text": encoding}, "row_group_size": 1},
        text=["one", None],
        attributes=pa.array([[("tier", "pro")], None], pa.map_(pa.string(), pa.string())),
        extra=[{"tags": ["a"], "size": 1}, None],
        note=pa.array(["{}", None], pa.json_()),
    )
    assert parse(path).column("attributes") == ['{"tier":"pro"}', None]


@pytest.mark.parametrize(
    ("head", "record", "blank"),
    [
        (b"", jsonl([prompt("hi")]), b" \r\n"),
        (b"", jsonl([prompt("hi")]), b",\n"),
        (b"session_id,role\n", b"s,user\n", b",\n"),
    ],
)
def test_blank_lines_are_refused_only_where_they_swamp_the_records(
    save, monkeypatch, head, record, blank
):
    monkeypatch.setattr(log_input, "_MAX_BLANK_LINES", 100)
    assert parse(save(head + (record + blank * 3) * 100)).events.height == 100
    with pytest.raises(UnreadableLog, match="blank lines"):
        parse(save(head + record + blank * 200))


@pytest.mark.parametrize("field", ["attributes", "tool_input"])
def test_a_deeply_nested_record_stops_no_other(cli, save, field):
    def nested(depth):
        record = json.dumps(prompt(None, depth, role="tool", **{field: "?"}))
        return record.replace('"?"', '{"a":' * depth + f'"{"x" * 30_000}"' + "}" * depth) + "\n"

    depths = (100, 101, 300, 450, 500, 800)
    register(cli.home, [str(save("".join(map(nested, depths))))])
    lost = 5 if field == "attributes" else 0
    cli.configure("[pipeline]\nmax_rejected_share = 1")
    assert stored_events(cli.home).height == len(depths) - lost
    assert rejected(cli.home) == [TOO_DEEP] * lost


def test_a_file_whose_redaction_crashes_is_held_back_alone(cli, save, monkeypatch):
    desensitize = file_groups.desensitize
    monkeypatch.setattr(
        file_groups,
        "desensitize",
        lambda raw, *more: 1 / 0 if "poison" in raw["text"] else desensitize(raw, *more),
    )
    paths = [save([prompt(text)], f"logs/{text}") for text in ("fine", "poison", "sound")]
    register(cli.home, [str(paths[0].parent)])
    result = ingest(cli.home, audit)
    [failure] = result.failures
    assert "poison: " in failure and "ZeroDivisionError" in failure
    assert result.rows == 2
