"""Each kind of check can fail, and says so without quoting a value."""

import polars as pl
import pytest

from netlift.core.contract import Column, Table
from netlift.settings.privacy import PrivacySettings
from netlift.warehouse.staged_write import StagedWrite
from quality_checks.gate import audit

TABLE = Table(
    name="marks",
    description="One row per mark.",
    key=("id",),
    columns={
        "id": Column(pl.String, "The key."),
        "kind": Column(pl.String, "A choice.", values=("a", "b")),
        "share": Column(pl.Float64, "A rate.", nullable=True, minimum=0, maximum=1),
        "gain": Column(pl.Float64, "Any number.", nullable=True),
        "text": Column(pl.String, "From a log.", nullable=True, is_log_text=True),
    },
)
GOOD = pl.DataFrame(
    [("x", "a", 0.5, -3.0, "hello"), ("y", "b", None, None, None)],
    schema=TABLE.schema,
    orient="row",
)
NAN = float("nan")
TOKEN = "ghp_" + "aB3dE5gH7j" * 3 + "K9mN2p"


def draft_of(frame, folder, rows_in=None):
    draft = StagedWrite(TABLE, folder, PrivacySettings())
    draft.rows_in = frame.height if rows_in is None else rows_in
    draft.write(frame)
    draft.end_file()
    return draft


@pytest.mark.parametrize("frame", [GOOD, GOOD.clear(), GOOD.tail(1)])
def test_sound_and_empty_drafts_pass(frame, tmp_path):
    assert audit([draft_of(frame, tmp_path)]) == [[]]


@pytest.mark.parametrize(
    ("frame", "failure"),
    [
        (GOOD.drop("gain"), "columns that differ from the contract (1)"),
        (GOOD.clear().drop("gain"), "columns that differ from the contract (1)"),
        (GOOD.cast({"share": pl.String}), "columns that differ from the contract (1)"),
        (GOOD.with_columns(id=pl.lit("x")), "repeated keys (1)"),
        (GOOD.with_columns(kind=pl.lit(None, pl.String)), "kind is null (2)"),
        (GOOD.with_columns(kind=pl.lit("private words")), "kind has an unknown value (2)"),
        (GOOD.with_columns(kind=pl.Series(["a", None])), "kind is null (1)"),
        (
            GOOD.with_columns(share=pl.Series([0.0, NAN])),
            "share is out of range or not a number (1)",
        ),
        (GOOD.with_columns(share=1.5), "share is out of range or not a number (2)"),
        (GOOD.with_columns(gain=NAN), "gain is out of range or not a number (2)"),
        (GOOD.with_columns(text=pl.lit(f"use {TOKEN}")), "surviving secrets (1)"),
    ],
)
def test_a_planted_fault_is_named(frame, failure, tmp_path):
    assert audit([draft_of(frame, tmp_path)]) == [[failure]]


def test_rows_must_be_kept_or_dropped_for_a_reason(tmp_path):
    draft = draft_of(GOOD, tmp_path, rows_in=5)
    assert audit([draft]) == [["rows unaccounted for (3)"]]
    draft.dropped["duplicate"] = 3
    assert audit([draft]) == [[]]


def test_only_the_draft_at_fault_fails(tmp_path):
    frames = [GOOD, GOOD, GOOD.with_columns(share=-1.0), GOOD]
    verdicts = audit([draft_of(frame, tmp_path) for frame in frames])
    assert list(map(bool, verdicts)) == [False, False, True, False]


def test_a_secret_never_reaches_the_disk(tmp_path):
    draft_of(GOOD.with_columns(text=pl.lit(TOKEN)), tmp_path)
    assert not list(tmp_path.iterdir())


def test_great_expectations_does_not_hash_the_frame(tmp_path, monkeypatch):
    from great_expectations.execution_engine import pandas_execution_engine

    monkeypatch.setattr(pandas_execution_engine, "hash_pandas_dataframe", pytest.fail)
    assert audit([draft_of(GOOD, tmp_path)]) == [[]]
