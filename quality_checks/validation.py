"""Runs a suite on a frame with Great Expectations, and reports counts only."""

from functools import cache

import great_expectations as gx
import polars as pl
from great_expectations.core.batch_definition import BatchDefinition
from great_expectations.data_context.types.base import ProgressBarsConfig
from great_expectations.execution_engine import pandas_execution_engine

from quality_checks.suites import Suite, screening

# Otherwise every frame is hashed whole, twice, which costs more than checking it.
pandas_execution_engine.HASH_THRESHOLD = 0

_NO_VALUES = {"result_format": "BASIC", "partial_unexpected_count": 0}


@cache
def _whole_frame() -> BatchDefinition[None]:
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("netlift").add_dataframe_asset("draft")
    return asset.add_batch_definition_whole_dataframe("whole")


def unexpected_counts(frame: pl.DataFrame, suite: Suite) -> dict[str, int]:
    """The number of rows that fail each expectation, for those that fail."""
    return _validate(frame, suite) if _validate(*screening(frame, suite)) else {}


def _validate(frame: pl.DataFrame, suite: Suite) -> dict[str, int]:
    expectations = []
    for name, (column, rule) in suite.items():
        expectations.append(rule.expectation(column))
        expectations[-1].meta = {"name": name}
    # pandas takes NaN for a missing value; as infinity it fails every range.
    rows = frame.fill_nan(float("inf")).to_pandas(use_pyarrow_extension_array=True)
    batch = _whole_frame().get_batch(batch_parameters={"dataframe": rows})
    results = batch.validate(
        gx.ExpectationSuite("gate", expectations), result_format=_NO_VALUES
    ).results
    # An expectation that could not be evaluated has no count, and fails on every row.
    return {
        result.expectation_config.meta["name"]: result.result.get("unexpected_count", frame.height)
        for result in results
        if not result.success and result.expectation_config
    }
