"""Expectation suites, built from a table's contract and from a draft's accounts."""

import sys
from collections.abc import Iterable, Iterator

import great_expectations.expectations as gxe
import polars as pl
from great_expectations.expectations.expectation import Expectation

from netlift.contract import Column, Table


def column_expectations(table: Table) -> dict[str, Expectation]:
    """Each expectation under the words that report its failure."""
    return {
        f"{name} {problem}": expectation
        for name, column in table.columns.items()
        for problem, expectation in _expectations_of(name, column)
    }


def _expectations_of(name: str, column: Column) -> Iterator[tuple[str, Expectation]]:
    if not column.nullable:
        yield "is null", gxe.ExpectColumnValuesToNotBeNull(column=name)
    if column.values:
        yield (
            "has an unknown value",
            gxe.ExpectColumnValuesToBeInSet(column=name, value_set=list(column.values)),
        )
    low, high = column.minimum, column.maximum
    if column.dtype == pl.Float64:
        low = -sys.float_info.max if low is None else low
        high = sys.float_info.max if high is None else high
    if low is not None or high is not None:
        yield (
            "is out of range or not a number",
            gxe.ExpectColumnValuesToBeBetween(column=name, min_value=low, max_value=high),
        )


def account_expectations(faults: Iterable[str]) -> dict[str, Expectation]:
    return {
        fault: gxe.ExpectColumnValuesToBeBetween(column=fault, min_value=0, max_value=0)
        for fault in faults
    }
