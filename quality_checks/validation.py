"""Runs Great Expectations on Parquet files, a bounded number of rows at a time."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import great_expectations as gx
import polars as pl
from great_expectations.core.batch_definition import BatchDefinition
from great_expectations.data_context.types.base import ProgressBarsConfig
from great_expectations.datasource.fluent.interfaces import Batch
from great_expectations.execution_engine import pandas_execution_engine

from netlift.core.contract import Table
from quality_checks.suites import VALUES, Rule, suite_of

# Otherwise every frame is hashed whole, twice, which costs more than checking it.
pandas_execution_engine.HASH_THRESHOLD = 0

# The most values in one call, and the most that are read at once to serve all rules.
_FRAME_VALUES = 1_000_000
_HELD_VALUES = 4_000_000
# With so few, a call's fixed cost matters more than the padding that lets rules share one.
_SUITE_VALUES = 250_000


def unexpected_counts(table: Table, writes: Sequence[Sequence[Path]]) -> list[Counter[str]]:
    """For the files of each staged write, how many rows fail each expectation of the table.

    All writes are validated together, since an expectation's fixed cost exceeds a small day's.
    Only the expectations that fail are run again on each write, to count its rows at fault.
    """
    counts = [Counter[str]() for _ in writes]
    rules = list(suite_of(table))
    all_files = [path for files in writes for path in files]
    if not all_files or not rules:
        return counts
    rows = _scan(all_files)
    checked = list(dict.fromkeys(name for rule in rules for name in rule.columns))
    values = _height(rows) * len(checked)
    if values <= _HELD_VALUES:
        rows = rows.select(checked).collect().lazy()
    stacked = [rule for rule in rules if rule.stacked_as]
    if stacked and 0 < values <= _SUITE_VALUES and _pass_together(rows, stacked):
        rules = [rule for rule in rules if not rule.stacked_as]
    for fault in (fault for rule in rules for fault in _faults(rows, rule)):
        column = f"{fault.columns[0]} " if fault.stacked_as else ""
        for count, files in zip(counts, writes, strict=True):
            if files and (failed := _failing_rows(_scan(files), fault, "BASIC")):
                count[f"{column}{fault.expectation.description}"] = failed
    return counts


def _pass_together(rows: pl.LazyFrame, rules: Sequence[Rule]) -> bool:
    """Validates one suite, on a column for each rule. Short ones repeat their first value."""
    columns = [pl.concat(_frames(rows, rule)).to_series() for rule in rules]
    height = max(map(len, columns))
    padded, expectations = {}, []
    for number, (rule, column) in enumerate(zip(rules, columns, strict=True)):
        name = f"{VALUES}_{number}"
        padded[name] = column.extend_constant(column[0], height - len(column))
        expectations.append(rule.expectation.copy(update={"column": name}))
    suite = gx.ExpectationSuite("together", expectations)
    result = _batch(pl.DataFrame(padded)).validate(suite, result_format="BOOLEAN_ONLY")
    return bool(result.statistics["successful_expectations"] == len(rules))


def _faults(rows: pl.LazyFrame, rule: Rule) -> Iterator[Rule]:
    """The rule for the key, or for each single column, that fails it."""
    if not _failing_rows(rows, rule, "BOOLEAN_ONLY"):
        return
    if not rule.stacked_as or len(rule.columns) == 1:
        yield rule
    else:
        for name in rule.columns:
            yield from _faults(rows, rule._replace(columns=[name]))


def _scan(files: Sequence[Path]) -> pl.LazyFrame:
    return pl.scan_parquet(list(files), glob=False)


def _height(rows: pl.LazyFrame) -> int:
    return int(rows.select(pl.len()).collect().item())


def _frames(rows: pl.LazyFrame, rule: Rule) -> Iterator[pl.DataFrame]:
    """Every value of the rule's columns. Keys are split by hash, so equal ones share a frame."""
    rows, stacked_as = rows.select(rule.columns), rule.stacked_as
    frame_rows = math.ceil(_FRAME_VALUES / len(rule.columns)) if stacked_as else _FRAME_VALUES
    frames = math.ceil(_height(rows) / frame_rows)
    for number in range(frames):
        if stacked_as:
            part = rows.slice(number * frame_rows, frame_rows)
            part = part.select(stacked_as(pl.col(name)).alias(name) for name in rule.columns)
            yield pl.concat(part.collect(engine="streaming").get_columns()).to_frame(VALUES)
        else:
            part = rows.filter(pl.struct(pl.all()).hash() % frames == number)
            yield part.collect(engine="streaming")


def _failing_rows(rows: pl.LazyFrame, rule: Rule, result_format: str) -> int:
    """How many values fail the rule; all of a frame's where the result has no count."""
    failed = 0
    for frame in _frames(rows, rule):
        result = _batch(frame).validate(
            rule.expectation,
            result_format={"result_format": result_format, "partial_unexpected_count": 0},
        )
        if not result.success:
            failed += result.result.get("unexpected_count") or frame.height
    return failed


def _batch(frame: pl.DataFrame) -> Batch:
    # With NumPy's dtypes, since on Arrow's a range is checked value by value in Python.
    return _whole_frame().get_batch(batch_parameters={"dataframe": frame.to_pandas()})


@cache
def _whole_frame() -> BatchDefinition[None]:
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("netlift").add_dataframe_asset("staged")
    return asset.add_batch_definition_whole_dataframe("whole")
