"""Runs a suite on a frame with Great Expectations, and reports counts only."""

import os
from collections.abc import Mapping
from functools import cache

os.environ["GX_ANALYTICS_ENABLED"] = "false"

import great_expectations as gx
import polars as pl
from great_expectations.core.batch_definition import BatchDefinition
from great_expectations.data_context.types.base import ProgressBarsConfig
from great_expectations.execution_engine import pandas_execution_engine
from great_expectations.expectations.expectation import Expectation

# Otherwise every frame is hashed whole, twice, which costs more than checking it.
pandas_execution_engine.HASH_THRESHOLD = 0

_NO_VALUES = {"result_format": "BASIC", "partial_unexpected_count": 0}


@cache
def _whole_frame() -> BatchDefinition[None]:
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("netlift").add_dataframe_asset("draft")
    return asset.add_batch_definition_whole_dataframe("whole")


def unexpected_counts(
    frame: pl.DataFrame, expectations: Mapping[str, Expectation]
) -> dict[str, int]:
    """The number of rows that fail each expectation, for those that fail."""
    for name, expectation in expectations.items():
        expectation.meta = {"name": name}
    suite = gx.ExpectationSuite("gate", list(expectations.values()))
    # pandas takes NaN for a missing value; as infinity it fails every range.
    rows = frame.fill_nan(float("inf")).to_pandas(use_pyarrow_extension_array=True)
    batch = _whole_frame().get_batch(batch_parameters={"dataframe": rows})
    results = batch.validate(suite, result_format=_NO_VALUES).results
    # An expectation that could not be evaluated has no count, and fails on every row.
    return {
        result.expectation_config.meta["name"]: result.result.get("unexpected_count", frame.height)
        for result in results
        if not result.success and result.expectation_config
    }
