"""Table contracts. One yields the Polars schema, the gate's suite and the lineage in Dagster."""

from collections.abc import Mapping
from dataclasses import dataclass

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


@dataclass(frozen=True)
class Table:
    name: str
    key: tuple[str, ...]
    columns: Mapping[str, Column]

    @property
    def schema(self) -> pl.Schema:
        return pl.Schema({name: column.dtype for name, column in self.columns.items()})

    def empty(self) -> pl.DataFrame:
        return pl.DataFrame(schema=self.schema)

    def conform(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The contract's columns, in its order and with its types."""
        return frame.select(pl.col(name).cast(dtype) for name, dtype in self.schema.items())


DAY = Column(pl.Date, "The UTC day on which the sitting started.", derived_from=("events.day",))
