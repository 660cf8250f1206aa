"""Expectation suites, built from a table's contract and from a draft's accounts.

Great Expectations takes about 10 ms for each expectation, however few the rows. So a frame
is first screened with one expectation for each distinct rule, over the values that decide
it. Only a frame that fails is checked column by column, to name and count the faults.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Protocol

import great_expectations.expectations as gxe
import polars as pl
from great_expectations.expectations.expectation import Expectation

from netlift.core.contract import Column, Table


class Rule(Protocol):
    def expectation(self, column: str) -> Expectation: ...

    def witnesses(self, values: pl.Series) -> list[object]:
        """A few values that all obey the rule if, and only if, all of `values` do."""


@dataclass(frozen=True)
class NotNull:
    def expectation(self, column: str) -> Expectation:
        return gxe.ExpectColumnValuesToNotBeNull(column=column)

    def witnesses(self, values: pl.Series) -> list[object]:
        return [None if values.has_nulls() else True]


@dataclass(frozen=True)
class OneOf:
    allowed: tuple[str, ...]

    def expectation(self, column: str) -> Expectation:
        return gxe.ExpectColumnValuesToBeInSet(column=column, value_set=list(self.allowed))

    def witnesses(self, values: pl.Series) -> list[object]:
        return list(values.drop_nulls().unique().head(len(self.allowed) + 1))


@dataclass(frozen=True)
class Between:
    low: float
    high: float

    def expectation(self, column: str) -> Expectation:
        return gxe.ExpectColumnValuesToBeBetween(
            column=column, min_value=self.low, max_value=self.high
        )

    def witnesses(self, values: pl.Series) -> list[object]:
        numbers = values.cast(pl.Float64)
        return [end for end in (numbers.nan_min(), numbers.nan_max()) if end is not None]


# Under the words that report its failure: a column, and the rule that it must obey.
Suite = Mapping[str, tuple[str, Rule]]


def contract_suite(table: Table) -> Suite:
    return {
        f"{name} {problem}": (name, rule)
        for name, column in table.columns.items()
        for problem, rule in _rules_of(column)
    }


def account_suite(accounts: pl.DataFrame) -> Suite:
    return {fault: (fault, Between(0, 0)) for fault in accounts.columns}


def screening(frame: pl.DataFrame, suite: Suite) -> tuple[pl.DataFrame, Suite]:
    """A small frame and suite that pass if, and only if, the given ones do."""
    witnesses: dict[Rule, list[object]] = defaultdict(list)
    for column, rule in suite.values():
        witnesses[rule] += rule.witnesses(frame[column])
    rules = {f"rule {number}": rule for number, rule in enumerate(witnesses) if witnesses[rule]}
    height = max(map(len, witnesses.values()), default=0)
    padded = {name: (witnesses[rule] * height)[:height] for name, rule in rules.items()}
    return pl.DataFrame(padded), {name: (name, rule) for name, rule in rules.items()}


def _rules_of(column: Column) -> Iterator[tuple[str, Rule]]:
    if not column.nullable:
        yield "is null", NotNull()
    if column.values:
        yield "has an unknown value", OneOf(column.values)
    if column.dtype == pl.Float64 or column.minimum is not None or column.maximum is not None:
        low = -sys.float_info.max if column.minimum is None else column.minimum
        high = sys.float_info.max if column.maximum is None else column.maximum
        yield "is out of range or not a number", Between(low, high)
