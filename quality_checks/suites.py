"""The expectations of a table, built from its contract. Each is described by how it fails."""

import math
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import great_expectations.expectations as gxe
import polars as pl

from netlift.core.contract import Table

# The name under which a rule's columns are checked, one below the other.
VALUES = "values"


class Rule(NamedTuple):
    """An expectation, and all the columns that must meet it.

    An expectation costs milliseconds however few the rows, so columns share theirs.
    """

    columns: Sequence[str]
    expectation: gxe.Expectation
    # Gives the columns one type. None for the key, whose columns stay side by side.
    stacked_as: Callable[[pl.Expr], pl.Expr] | None = None


def suite_of(table: Table) -> Iterator[Rule]:
    """The key, nulls, allowed values and ranges. A float must be finite even with no bounds."""
    if table.key:
        yield Rule(table.key, _unique(table.key))
    if required := [name for name, column in table.columns.items() if not column.nullable]:
        not_null = gxe.ExpectColumnValuesToNotBeNull(column=VALUES, description="is null")
        yield Rule(required, not_null, _zero_or_null)
    by_values, by_range = defaultdict(list), defaultdict(list)
    for name, column in table.columns.items():
        if column.values:
            by_values[column.values].append(name)
        if column.dtype == pl.Float64 or column.minimum is not None or column.maximum is not None:
            by_range[column.minimum, column.maximum].append(name)
    for values, names in by_values.items():
        yield Rule(names, _in_set(values), _as_text)
    for bounds, names in by_range.items():
        yield Rule(names, _between(*bounds), _as_float)


def _unique(key: Sequence[str]) -> gxe.Expectation:
    if len(key) == 1:
        return gxe.ExpectColumnValuesToBeUnique(column=key[0], description="repeated keys")
    return gxe.ExpectCompoundColumnsToBeUnique(column_list=list(key), description="repeated keys")


def _in_set(values: Sequence[str]) -> gxe.Expectation:
    return gxe.ExpectColumnValuesToBeInSet(
        column=VALUES, value_set=list(values), description="has an unknown value"
    )


def _between(minimum: float | None, maximum: float | None) -> gxe.Expectation:
    return gxe.ExpectColumnValuesToBeBetween(
        column=VALUES,
        min_value=-sys.float_info.max if minimum is None else minimum,
        max_value=sys.float_info.max if maximum is None else maximum,
        description="is out of range or not a number",
    )


def _zero_or_null(column: pl.Expr) -> pl.Expr:
    return pl.when(column.is_not_null()).then(pl.lit(0, pl.Float32))


def _as_text(column: pl.Expr) -> pl.Expr:
    return column.cast(pl.String)


def _as_float(column: pl.Expr) -> pl.Expr:
    # pandas takes NaN for a missing value; as infinity it fails every range.
    return column.cast(pl.Float64).fill_nan(math.inf)
