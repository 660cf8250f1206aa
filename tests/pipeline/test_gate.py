"""Each kind of check can fail, and says so without quoting a value."""

import sys
from dataclasses import replace

import polars as pl
import pytest

from netlift.core.contract import Column, Table
from netlift.settings.privacy import PrivacySettings
from netlift.warehouse.staged_write import StagedWrite
from quality_checks import validation
from quality_checks.deferred_imports import deferred_imports
from quality_checks.gate import audit

TABLE = Table(
    name="marks",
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


def staged(frame, folder, rows_in=None, table=TABLE):
    output = StagedWrite(table, folder, PrivacySettings())
    output.rows_in = frame.height if rows_in is None else rows_in
    output.write(frame)
    output.end_file()
    return output


@pytest.mark.parametrize("frame", [GOOD, GOOD.clear(), GOOD.tail(1)])
def test_sound_and_empty_writes_pass(frame, tmp_path):
    assert audit([staged(frame, tmp_path)]) == [[]]


@pytest.mark.parametrize(
    ("frame", "failure"),
    [
        (GOOD.drop("gain"), "columns that differ from the contract (1)"),
        (GOOD.clear().drop("gain"), "columns that differ from the contract (1)"),
        (GOOD.cast({"share": pl.String}), "columns that differ from the contract (1)"),
        (GOOD.with_columns(id=pl.lit("x")), "repeated keys (2)"),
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
    assert audit([staged(frame, tmp_path)]) == [[failure]]


def test_rows_must_be_kept_or_dropped_for_a_reason(tmp_path):
    output = staged(GOOD, tmp_path, rows_in=5)
    assert audit([output]) == [["rows unaccounted for (3)"]]
    output.dropped["duplicate"] = 3
    assert audit([output]) == [[]]


def test_only_the_write_at_fault_fails(tmp_path):
    frames = [GOOD, GOOD, GOOD.with_columns(share=-1.0), GOOD]
    verdicts = audit([staged(frame, tmp_path) for frame in frames])
    assert list(map(bool, verdicts)) == [False, False, True, False]


def test_each_write_gets_its_own_failures_and_counts(tmp_path):
    frames = [
        GOOD.with_columns(share=pl.Series([2.0, 0.0])),
        GOOD.drop("gain"),
        GOOD.with_columns(id=pl.lit("z"), share=2.0),
        GOOD.clear(),
    ]
    assert audit([staged(frame, tmp_path) for frame in frames]) == [
        ["share is out of range or not a number (1)"],
        ["columns that differ from the contract (1)"],
        ["repeated keys (2)", "share is out of range or not a number (2)"],
        [],
    ]


@pytest.mark.parametrize(
    ("suite_values", "heights"),
    [
        (0, [2, 4, 2, 2, 2]),  # the key, two required columns, the choice and two ranges
        (1_000, [4, 2]),  # all but the key as one suite, and the key
    ],
)
def test_great_expectations_gets_the_rows_of_all_days_in_one_call(
    suite_values, heights, tmp_path, monkeypatch
):
    from great_expectations.datasource.fluent.interfaces import Batch

    seen, validate = [], Batch.validate

    def recording(batch, *args, **options):
        seen.append(len(batch.data.dataframe))
        return validate(batch, *args, **options)

    monkeypatch.setattr(Batch, "validate", recording)
    monkeypatch.setattr(validation, "_SUITE_VALUES", suite_values)
    assert audit([staged(GOOD.head(1), tmp_path), staged(GOOD.tail(1), tmp_path)]) == [[], []]
    assert seen == heights


@pytest.mark.parametrize("frame_values", [3, 1_000])
def test_among_columns_with_the_same_rules_the_one_at_fault_is_named(
    frame_values, tmp_path, monkeypatch
):
    monkeypatch.setattr(validation, "_FRAME_VALUES", frame_values)
    rate = Column(pl.Float64, "A rate.", minimum=0, maximum=1)
    table = Table("rates", (), dict.fromkeys("abc", rate))
    days = [
        {"a": [0.0, 0.5, 1.0], "b": [0.0, 0.5, 1.0], "c": [2.0, 0.5, 2.0]},
        {"a": [1.0], "b": [1.0], "c": [1.0]},
        {"a": [0.5, 0.5], "b": [0.5, None], "c": [0.5, NAN]},
    ]
    assert audit([staged(pl.DataFrame(day), tmp_path, table=table) for day in days]) == [
        ["c is out of range or not a number (2)"],
        [],
        ["b is null (1)", "c is out of range or not a number (1)"],
    ]


def test_columns_of_different_types_share_a_rule(tmp_path):
    columns = {
        "days": Column(pl.List(pl.Date), "A list."),
        "is_open": Column(pl.Boolean, "A flag."),
        "count": Column(pl.Int64, "A count.", minimum=0),
        "cost": Column(pl.Float64, "An amount.", minimum=0),
    }
    table = Table("mixed", (), columns)
    days = [([], False, 0, 0.0), (None, None, -1, 0.0), ([None], True, None, -0.5)]
    frames = [pl.DataFrame([day], schema=table.schema, orient="row") for day in days]
    assert audit([staged(frame, tmp_path, table=table) for frame in frames]) == [
        [],
        ["days is null (1)", "is_open is null (1)", "count is out of range or not a number (1)"],
        ["count is null (1)", "cost is out of range or not a number (1)"],
    ]


@pytest.mark.parametrize("key", [("id",), ("kind", "id")])
def test_faults_are_found_across_frames_and_suites(key, tmp_path, monkeypatch):
    monkeypatch.setattr(validation, "_FRAME_VALUES", 4)
    monkeypatch.setattr(validation, "_HELD_VALUES", 4)
    rows = GOOD[[0] * 10].with_columns(
        id=pl.Series(list("abcdefghia")), gain=pl.Series([NAN, *[0.0] * 8, NAN])
    )
    assert audit([staged(rows, tmp_path, table=replace(TABLE, key=key))]) == [
        ["repeated keys (2)", "gain is out of range or not a number (2)"]
    ]


def test_the_largest_integers_and_columns_of_nulls_pass(tmp_path):
    columns = {
        "count": Column(pl.Int64, "A count.", nullable=True, minimum=0),
        "kind": Column(pl.String, "A choice.", nullable=True, values=("a",)),
    }
    table = replace(TABLE, key=(), columns=columns)
    for count in (2**63 - 1, None):
        rows = pl.DataFrame({"count": [count], "kind": [None]}, schema=table.schema)
        assert audit([staged(rows, tmp_path, table=table)]) == [[]]


def test_a_secret_never_reaches_the_disk(tmp_path):
    staged(GOOD.with_columns(text=pl.lit(TOKEN)), tmp_path)
    assert not list(tmp_path.iterdir())


def test_great_expectations_does_not_hash_the_frame(tmp_path, monkeypatch):
    from great_expectations.execution_engine import pandas_execution_engine

    monkeypatch.setattr(pandas_execution_engine, "hash_pandas_dataframe", pytest.fail)
    assert audit([staged(GOOD, tmp_path)]) == [[]]


def test_a_deferred_module_is_imported_only_when_used(tmp_path, monkeypatch):
    (tmp_path / "heavy").mkdir()
    (tmp_path / "heavy" / "__init__.py").touch()
    (tmp_path / "heavy" / "part.py").write_text("VALUE = 7")
    monkeypatch.syspath_prepend(tmp_path)
    with deferred_imports("heavy.part"):
        from heavy import part as deferred
    assert "heavy.part" not in sys.modules
    assert deferred.VALUE == 7
    from heavy import part

    assert part.__file__.endswith("part.py")


def test_a_part_of_a_deferred_package_can_be_imported(tmp_path, monkeypatch):
    (tmp_path / "bulky").mkdir()
    (tmp_path / "bulky" / "__init__.py").touch()
    (tmp_path / "bulky" / "part.py").write_text("VALUE = 7")
    monkeypatch.syspath_prepend(tmp_path)
    with deferred_imports("bulky"):
        from bulky.part import VALUE
    assert VALUE == 7
