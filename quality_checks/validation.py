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
from great_expectations.execution_engine import pandas_execution_engine
from great_expectations.expectations import Expectation

from netlift.core.contract import Table
from quality_checks.suites import VALUES, Suite, suites_of

# Otherwise every frame is hashed whole, twice, which costs more than checking it.
pandas_execution_engine.HASH_THRESHOLD = 0

# The most values in one call, and the most that are read at once to serve all suites.
_FRAME_VALUES = 1_000_000
_HELD_VALUES = 4_000_000


def unexpected_counts(table: Table, writes: Sequence[Sequence[Path]]) -> list[Counter[str]]:
    """For the files of each staged write, how many rows fail each expectation of the table.

    All writes are validated together, since an expectation's fixed cost exceeds a small day's.
    Only the expectations that fail are run again on each write, to count its rows at fault.
    """
    counts = [Counter[str]() for _ in writes]
    suites = list(suites_of(table))
    all_files = [path for files in writes for path in files]
    if not all_files or not suites:
        return counts
    rows = _scan(all_files)
    checked = list(dict.fromkeys(name for suite in suites for name in suite.columns))
    if _height(rows) * len(checked) <= _HELD_VALUES:
        rows = rows.select(checked).collect().lazy()
    for suite in suites:
        for fault in _faults(rows, suite):
            column = "" if fault.is_key else f"{fault.columns[0]} "
            for count, files in zip(counts, writes, strict=True):
                frames = _frames(_scan(files), fault) if files else iter(())
                failed = _validate(frames, fault.expectations, "BASIC")
                count.update({column + what: number for what, number in failed.items()})
    return counts


def _faults(rows: pl.LazyFrame, suite: Suite) -> Iterator[Suite]:
    """The key, or each single column, that fails, with just the expectations that it fails."""
    failed = _validate(_frames(rows, suite), suite.expectations, "BOOLEAN_ONLY")
    failing = [each for each in suite.expectations if each.description in failed]
    if failing and (suite.is_key or len(suite.columns) == 1):
        yield suite._replace(expectations=failing)
    elif failing:
        for name in suite.columns:
            yield from _faults(rows, Suite([name], failing))


def _scan(files: Sequence[Path]) -> pl.LazyFrame:
    return pl.scan_parquet(list(files), glob=False)


def _height(rows: pl.LazyFrame) -> int:
    return int(rows.select(pl.len()).collect().item())


def _frames(rows: pl.LazyFrame, suite: Suite) -> Iterator[pl.DataFrame]:
    """Every value of the suite's columns. Keys are split by hash, so equal ones share a frame."""
    rows = rows.select(suite.columns)
    frame_rows = _FRAME_VALUES if suite.is_key else math.ceil(_FRAME_VALUES / len(suite.columns))
    frames = math.ceil(_height(rows) / frame_rows)
    for number in range(frames):
        if suite.is_key:
            part = rows.filter(pl.struct(pl.all()).hash() % frames == number)
        else:
            part = rows.slice(number * frame_rows, frame_rows)
        # pandas takes NaN for a missing value; as infinity it fails every range.
        frame = part.fill_nan(math.inf).collect(engine="streaming")
        yield frame if suite.is_key else pl.concat(frame.get_columns()).to_frame(VALUES)


def _validate(
    frames: Iterator[pl.DataFrame], expectations: Sequence[Expectation], result_format: str
) -> Counter[str]:
    """The rows that fail each failing expectation; all of them where the result has no count."""
    failed: Counter[str] = Counter()
    for frame in frames:
        # With NumPy's dtypes, since on Arrow's a range is checked value by value in Python.
        batch = _whole_frame().get_batch(batch_parameters={"dataframe": frame.to_pandas()})
        for result in batch.validate(
            gx.ExpectationSuite("gate", expectations),
            result_format={"result_format": result_format, "partial_unexpected_count": 0},
        ).results:
            if not result.success:
                count = result.result.get("unexpected_count", frame.height)
                failed[str(result.expectation.description)] += count
    return failed


@cache
def _whole_frame() -> BatchDefinition[None]:
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("netlift").add_dataframe_asset("staged")
    return asset.add_batch_definition_whole_dataframe("whole")
