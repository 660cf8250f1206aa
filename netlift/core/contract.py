"""Table contracts. One yields the Polars schema, the gate's suite and the lineage in Dagster."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import polars as pl

UTC_TIME = pl.Datetime("us", "UTC")


@dataclass(frozen=True)
class Column:
    dtype: pl.DataType | type[pl.DataType]
    description: str
    nullable: bool = False
    values: tuple[str, ...] | None = None
    minimum: float | None = None
    maximum: float | None = None
    # Text that came from a log, which the gate scans for surviving secrets.
    is_log_text: bool = False
    # Upstream columns, each as "table.column".
    derived_from: tuple[str, ...] = ()

    def made_from(self, table: str, *columns: str) -> Self:
        return replace(self, derived_from=tuple(f"{table}.{column}" for column in columns))


@dataclass(frozen=True)
class Table:
    name: str
    key: tuple[str, ...]
    columns: Mapping[str, Column]

    @cached_property
    def schema(self) -> pl.Schema:
        return pl.Schema({name: column.dtype for name, column in self.columns.items()})

    @cached_property
    def _empty(self) -> pl.DataFrame:
        return pl.DataFrame(schema=self.schema)

    def empty(self) -> pl.DataFrame:
        return self._empty.clone()

    def conform(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The contract's columns, in its order and with its types."""
        # Column by column, since planning a query costs more than a small day's casts.
        columns = ((frame.get_column(name), dtype) for name, dtype in self.schema.items())
        return pl.DataFrame(
            [column if column.dtype == dtype else column.cast(dtype) for column, dtype in columns]
        )


DAY = Column(pl.Date, "The UTC day on which the sitting started.", derived_from=("events.day",))

# Of the tables that are built over a trailing window of segments.
WINDOW_COLUMNS = {
    "days_missing": Column(
        pl.List(pl.Date), "Days of the window that have sittings, but are blocked or not built."
    ).made_from("segments", "day"),
    "is_provisional": Column(pl.Boolean, "Whether a sitting in the window may still be open."),
}
