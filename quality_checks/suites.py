"""The expectations of a table, built from its contract. Each is described by how it fails."""

import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import great_expectations.expectations as gxe
import polars as pl

from netlift.core.contract import Column, Table

# An expectation copies every column of the frame that it is given, so a wide table is split.
_COLUMNS_PER_SUITE = 24


class Suite(NamedTuple):
    columns: Sequence[str]
    expectations: Sequence[gxe.Expectation]
    is_key: bool = False


def suites_of(table: Table) -> Iterator[Suite]:
    if table.key:
        yield Suite(table.key, [_key_expectation(table.key)], is_key=True)
    by_column = {name: list(_expectations(name, column)) for name, column in table.columns.items()}
    checked = [name for name, expectations in by_column.items() if expectations]
    for start in range(0, len(checked), _COLUMNS_PER_SUITE):
        columns = checked[start : start + _COLUMNS_PER_SUITE]
        yield Suite(columns, [each for name in columns for each in by_column[name]])


def _key_expectation(key: Sequence[str]) -> gxe.Expectation:
    if len(key) == 1:
        return gxe.ExpectColumnValuesToBeUnique(column=key[0], description="repeated keys")
    return gxe.ExpectCompoundColumnsToBeUnique(column_list=list(key), description="repeated keys")


def _expectations(name: str, column: Column) -> Iterator[gxe.Expectation]:
    """Nulls, allowed values and range. A float must be finite even where it has no bounds."""
    if not column.nullable:
        yield gxe.ExpectColumnValuesToNotBeNull(column=name, description=f"{name} is null")
    if column.values:
        yield gxe.ExpectColumnValuesToBeInSet(
            column=name, value_set=list(column.values), description=f"{name} has an unknown value"
        )
    if column.dtype == pl.Float64 or column.minimum is not None or column.maximum is not None:
        yield gxe.ExpectColumnValuesToBeBetween(
            column=name,
            min_value=-sys.float_info.max if column.minimum is None else column.minimum,
            max_value=sys.float_info.max if column.maximum is None else column.maximum,
            description=f"{name} is out of range or not a number",
        )
