"""A home takes up today's reading. misread/reader_2.jsonl is what 72a0359 made of misread/logs."""

import json
import shutil
from pathlib import Path

import msgspec
import pytest

from netlift.intake.index import update_index
from netlift.intake.ingest import ingest
from netlift.intake.sources import register
from netlift.logs.event import Event
from netlift.logs.parsing import Batch
from netlift.stages.events import STAGE
from netlift.stages.plan import Plan
from netlift.stages.runner import build_days
from tests.homes import Cli

CASES = Path(__file__).with_name("misread")
EARLIER = [json.loads(line) for line in (CASES / "reader_2.jsonl").read_bytes().splitlines()]


def read_as_earlier(file, _settings):
    rows = [row for row in EARLIER if row["file"] == Path(file.path).name]
    yield Batch(msgspec.convert(rows, list[Event]), [], len(rows), rows[0]["harness"])


def audit(outputs):
    for output in outputs:
        assert output.rows_in == output.rows_out + output.dropped.total()
    return [[] for _ in outputs]


def events_after_reading(cli, logs):
    home = cli.home
    register(home, [str(logs)])
    ingest(home, audit)
    update_index(home, audit)
    plan = Plan(home)
    assert not any(it.failures for _, it in build_days(home, plan, STAGE, plan.days, audit))
    return cli.sql("from events order by event_id")


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    return events_after_reading(Cli(tmp_path_factory.mktemp("fresh")), CASES / "logs")


@pytest.fixture
def earlier(cli, logs):
    shutil.copytree(CASES / "logs", logs, dirs_exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("netlift.intake.ledger.READER_VERSION", 2)
        patch.setattr("netlift.logs.parsing.read_events", read_as_earlier)
        return events_after_reading(cli, logs)


CHANGES = {
    "unchanged": lambda _path: None,
    "grown": lambda path: path.write_bytes(path.read_bytes() + b"\n"),
    "moved": lambda path: path.rename(path.with_suffix(".moved")),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_logs_that_still_exist_read_as_in_a_fresh_home(cli, logs, earlier, fresh, change):
    assert earlier != fresh
    for path in list(logs.iterdir()):
        change(path)
    assert events_after_reading(cli, logs) == fresh


def test_logs_that_are_gone_keep_their_events(cli, logs, earlier):
    for path in list(logs.iterdir()):
        path.unlink()
    assert events_after_reading(cli, logs) == earlier
