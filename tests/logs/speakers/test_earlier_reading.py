"""A home takes up today's reading. reader_2.jsonl holds what reader version 2 made of the cases."""

import json
import shutil
from pathlib import Path

import msgspec
import pytest

from netlift.logs.event import Event
from netlift.logs.parsing import Batch
from tests.homes import Cli
from tests.logs.samples import parse
from tests.logs.speakers.test_cases import CASES

EARLIER = [json.loads(line) for line in CASES.with_name("reader_2.jsonl").read_bytes().splitlines()]
EVENTS = "select event_id, session_id, role, text, feedback, user_id from events order by event_id"


def read_as_earlier(file, _settings):
    rows = [row for row in EARLIER if Path(file.path).as_posix().endswith(f"/{row['file']}")]
    yield Batch(msgspec.convert(rows, list[Event]), [], len(rows), rows[0]["harness"])


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    cli = Cli(tmp_path_factory.mktemp("fresh"))
    cli("run", CASES)
    return cli.sql(EVENTS)


@pytest.fixture
def earlier(cli, logs):
    """A home that the earlier reader filled from two copies of each log."""
    for copy in ("first", "second"):
        shutil.copytree(CASES, logs / copy)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("netlift.intake.ledger.READER_VERSION", 2)
        patch.setattr("netlift.logs.parsing.read_events", read_as_earlier)
        patch.setattr("netlift.intake.home_users.home_user", lambda _folder: None)
        cli("run", logs)
    return cli


def test_every_id_of_the_earlier_reader_is_kept():
    for name in {row["file"] for row in EARLIER}:
        ids = {(row["session_id"], row["event_id"]) for row in EARLIER if row["file"] == name}
        assert ids <= set(parse(CASES / name).rows("session_id", "event_id")), name


def turns(rows):
    return {(row["event_id"], row["text"]) for row in rows if row["role"] == "user"}


def test_markers_correct_what_was_stored_and_the_logs_correct_the_rest(earlier, logs, fresh):
    # These two need their logs: one is named in its parent's file, and the other has a flag.
    assert sorted(text for _, text in turns(earlier.sql(EVENTS)) ^ turns(fresh)) == [
        "The earlier count is wrong. Count again.",
        "no, the export is missing the totals",
    ]
    shutil.rmtree(logs / "first")
    # The .json logs stay as they are, and are read again for the reader's version alone.
    for path in logs.rglob("*.jsonl"):
        path.write_bytes(path.read_bytes() + b"\n")
    earlier("run")
    assert earlier.sql(EVENTS) == fresh
