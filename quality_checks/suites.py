"""The expectations of a table, built from its contract. Each is described by how it fails."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import great_expectations.expectations as gxe
import polars as pl

from netlift.core.contract import Column, Table

# The name under which a suite's columns are checked, one below the other.
VALUES = "values"


class Suite(NamedTuple):
    """The key, or all the columns that have the same type and rules.

    An expectation costs milliseconds however few the rows, so such columns share theirs.
    """

    columns: Sequence[str]
    expectations: Sequence[gxe.Expectation]
    is_key: bool = False


def suites_of(table: Table) -> Iterator[Suite]:
    if table.key:
        yield Suite(table.key, [_key_expectation(table.key)], is_key=True)
    alike = defaultdict(list)
    for name, column in table.columns.items():
        alike[replace(column, description="", is_log_text=False, derived_from=())].append(name)
    for column, names in alike.items():
        if expectations := list(_expectations(column)):
            yield Suite(names, expectations)


def _key_expectation(key: Sequence[str]) -> gxe.Expectation:
    if len(key) == 1:
        return gxe.ExpectColumnValuesToBeUnique(column=key[0], description="repeated keys")
    return gxe.ExpectCompoundColumnsToBeUnique(column_list=list(key), description="repeated keys")


def _expectations(column: Column) -> Iterator[gxe.Expectation]:
    """Nulls, allowed values and range. A float must be finite even where it has no bounds."""
    if not column.nullable:
        yield gxe.ExpectColumnValuesToNotBeNull(column=VALUES, description="is null")
    if column.values:
        yield gxe.ExpectColumnValuesToBeInSet(
            column=VALUES, value_set=list(column.values), description="has an unknown value"
        )
    if column.dtype == pl.Float64 or column.minimum is not None or column.maximum is not None:
        yield gxe.ExpectColumnValuesToBeBetween(
            column=VALUES,
            min_value=-sys.float_info.max if column.minimum is None else column.minimum,
            max_value=sys.float_info.max if column.maximum is None else column.maximum,
            description="is out of range or not a number",
        )
