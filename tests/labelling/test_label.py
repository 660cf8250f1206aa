"""`netlift label`, on a home that the pipeline built."""

import csv
import io
import shutil

import polars as pl
import pytest

from netlift.labelling.sample import draw_sessions
from netlift.queries.segments import stored_segments
from netlift.stages.labelled_segments import labelled_segments
from netlift.stages.labels import forget_sessions
from tests.homes import Cli, session, write_log

FIRST_DAY = ("--to", "2026-03-01")
REACTIONS = ("thanks, that works", "=1+1 it still fails")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    events = [
        event
        for n in range(8)
        for event in session(f"chat-{n}", "2026-03-01T09:00", f"m-{n % 2}", REACTIONS[n // 4])
    ]
    request, *rest = session("long", "2026-03-02T10:00", "m-0")
    events += session("long", "2026-03-02T09:00", "m-0")
    events += [request | {"text": "now add a changelog"}, *rest]
    Cli(folder / "home")("run", write_log(folder / "log.jsonl", events))
    return folder / "home"


@pytest.fixture
def cli(built, tmp_path):
    return Cli(shutil.copytree(built, tmp_path / "home"))


@pytest.fixture
def sheet(cli, tmp_path):
    cli("label", *FIRST_DAY, "--sessions", 3, "--export", tmp_path / "sheet.csv")
    return tmp_path / "sheet.csv"


def fill(sheet, labels, encoding="utf-8", **dialect):
    header, *rows = csv.reader(io.StringIO(sheet.read_text("utf-8-sig")))
    with sheet.open("w", encoding=encoding, newline="") as out:
        filled = [[*row[:-1], label] for row, label in zip(rows, labels, strict=False)]
        csv.writer(out, **dialect).writerows([header, *filled])


def test_the_sheet_is_blind_and_holds_no_formula(sheet):
    rows = list(csv.DictReader(io.StringIO(sheet.read_text("utf-8-sig"))))
    assert [(row["agent_said"], row["label"]) for row in rows] == [("Done.", "")] * 6
    assert "m-0" not in sheet.read_text("utf-8")
    assert {row["user_said"][:4] for row in rows} == {"than", "'=1+"}


def test_an_export_never_overwrites(cli, sheet):
    assert "exists" in cli("label", "--export", sheet, expect=2).err


@pytest.mark.parametrize(
    "saved_as",
    [{}, {"delimiter": ";", "encoding": "cp1252"}, {"delimiter": "\t", "encoding": "utf-16"}],
)
def test_imported_labels_replace_the_classifiers(cli, sheet, saved_as):
    fill(sheet, [" Correction", "1", "CORRECTION", "correction", ""], **saved_as)
    cli("label", "--import", sheet)
    labelled = stored_segments(cli.home).labelled
    assert labelled.schema == stored_segments(cli.home).frame.schema
    assert sorted(labelled.select("model", "task_success", "steerability").rows()) == [
        (model, 0, 0.5) for model in ("m-0", "m-0", "m-1", "m-1")
    ]
    kept = (cli.home.labels_dir / "labels.json").read_text()
    assert "thanks" not in kept
    assert "fails" not in kept


def test_one_bad_row_imports_nothing_and_is_not_quoted(cli, sheet):
    fill(sheet, ["confirm", "private words"])
    error = cli("label", "--import", sheet, expect=2).err
    assert "row 3" in error
    assert "private" not in error
    assert labelled_segments(cli.home) is None


def test_the_terminal_saves_each_answer_and_resumes(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("what?\n2\nb\nconfirm\n"))
    cli("label", *FIRST_DAY, "--sessions", 1)
    assert labelled_segments(cli.home)["task_success"].to_list() == [1]
    monkeypatch.setattr("sys.stdin", io.StringIO("2\n"))
    assert "1 of 1" in cli("label", *FIRST_DAY, "--sessions", 1).err
    assert sorted(labelled_segments(cli.home)["task_success"]) == [0, 1]


def test_a_session_counts_only_when_all_its_turns_are_labelled(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("2\n5\nq\n"))
    cli("label", "--from", "2026-03-02")
    assert labelled_segments(cli.home) is None
    monkeypatch.setattr("sys.stdin", io.StringIO("3\n"))
    cli("label", "--from", "2026-03-02")
    assert labelled_segments(cli.home)["task_success"].to_list() == [0.75]


def test_a_forgotten_session_leaves_no_id_among_the_labels(cli, sheet):
    fill(sheet, ["confirm"] * 6)
    cli("label", "--import", sheet)
    gone = labelled_segments(cli.home)["session_id"][0]
    forget_sessions(cli.home, [gone])
    assert gone not in (cli.home.labels_dir / "labels.json").read_text()
    assert labelled_segments(cli.home).height == 5


def test_silent_sessions_join_the_sample_in_their_true_share():
    ids = pl.Series("session_id", [f"s{number}" for number in range(4000)])
    segments = ids.to_frame().with_columns(model=pl.lit("m"), started_at=0, segment_id=ids)
    answered = ids.head(1000)
    drawn = draw_sessions(segments, answered, 300, seed=0)
    assert len(drawn) == 300
    assert set(drawn) <= set(answered)
    assert sum(map(len, drawn.values())) == pytest.approx(900, rel=0.15)
    assert list(draw_sessions(segments.reverse(), answered, 50, seed=0)) == list(drawn)[:50]
    assert draw_sessions(segments, answered, 300, seed=1).keys() != drawn.keys()
