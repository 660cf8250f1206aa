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
from quality_checks.suites import Suite, suites_of

# Otherwise every frame is hashed whole, twice, which costs more than checking it.
pandas_execution_engine.HASH_THRESHOLD = 0

_FRAME_ROWS = 500_000
_FRAME_KEYS = 1_000_000


def unexpected_counts(table: Table, writes: Sequence[Sequence[Path]]) -> list[Counter[str]]:
    """For the files of each staged write, how many rows fail each expectation of the table.

    All writes are validated together, since an expectation's fixed cost exceeds a small day's.
    Only the expectations that fail are run again on each write, to count its rows at fault.
    """
    counts = [Counter[str]() for _ in writes]
    all_files = [path for files in writes for path in files]
    for suite in suites_of(table):
        failed = _validate(_frames(all_files, suite), suite.expectations, "BOOLEAN_ONLY")
        if failing := [each for each in suite.expectations if each.description in failed]:
            for count, files in zip(counts, writes, strict=True):
                count.update(_validate(_frames(files, suite), failing, "BASIC"))
    return counts


def _frames(files: Sequence[Path], suite: Suite) -> Iterator[pl.DataFrame]:
    """Every row of the suite's columns. Keys are split by hash, so equal ones share a frame."""
    if not files:
        return
    rows = pl.scan_parquet(list(files), glob=False).select(suite.columns)
    height = rows.select(pl.len()).collect().item()
    frames = math.ceil(height / (_FRAME_KEYS if suite.is_key else _FRAME_ROWS))
    for number in range(frames):
        if suite.is_key:
            part = rows.filter(pl.struct(pl.all()).hash() % frames == number)
        else:
            part = rows.slice(number * _FRAME_ROWS, _FRAME_ROWS)
        # pandas takes NaN for a missing value; as infinity it fails every range.
        yield part.fill_nan(math.inf).collect(engine="streaming")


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
