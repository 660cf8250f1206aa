import warnings

import pytest

import netlift
from netlift.intake.ingest import ingest
from netlift.intake.sources import register
from tests.logs.samples import Claude, parse


def transcript(known, unknown, kind="assistant_turn", session="alpha"):
    log = Claude(session)
    for number in range(known):
        log.user(f"step {number}")
    for _ in range(unknown):
        log.row(kind)
    return log.rows


def warned(path):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        netlift.read_logs(path)
    return [str(warning.message) for warning in caught]


@pytest.mark.parametrize(
    ("known", "unknown", "is_many"),
    [(2, 0, False), (2, 2, True), (20, 4, False), (20, 5, True), (100, 6, False)],
)
def test_many_unknown_records_are_warned_of(save, known, unknown, is_many):
    path = save(transcript(known, unknown))
    assert parse(path).unknown.total() == unknown
    assert [f"(assistant_turn: {unknown})" in text for text in warned(path)] == [True] * is_many


def test_one_changed_file_among_good_ones_is_warned_of(save):
    save(transcript(300, 0), "logs/old")
    [warning] = warned(save(transcript(2, 12, session="beta"), "logs/new").parent)
    assert "claude-code reader did not understand 12 records in 1 file" in warning


@pytest.mark.parametrize("kind", ["my password is x", "ann@example.com", "ghp_a1b2c3d4", "x" * 99])
def test_a_type_that_could_be_content_is_not_kept(save, kind):
    assert parse(save(transcript(1, 2, kind))).unknown == {"other": 2}


def test_bookkeeping_is_understood(save):
    assert not parse(save(transcript(1, 9, "file-history-snapshot"))).unknown


def test_status_counts_unknown_records_and_warns(save, cli):
    register(cli.home, [str(save(transcript(2, 12)))])
    ingest(cli.home, lambda outputs: [[] for _ in outputs])
    shown = cli("status", expect=None).out
    assert "Unknown   12 records of a type that is not read (assistant_turn: 12)" in shown
    assert "Warning: the claude-code reader did not understand 12 records" in shown
