"""The resources of every run: the warehouse, and which days to build."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import dagster as dg
from pydantic import Field

from netlift.warehouse.home import Home


@dataclass(frozen=True)
class HomeFolder:
    """Not a Dagster setting, since that would store the path with every run."""

    path: Path

    def open(self) -> Home:
        return Home.open(self.path)


Context = dg.AssetExecutionContext
Warehouse = dg.ResourceParam[HomeFolder]


class DaySelection(dg.ConfigurableResource["DaySelection"]):
    """Which days a run builds. By default it rebuilds the partitions that it was launched for."""

    first_day: str | None = Field(
        default=None, description="Also build the days from this one on, as YYYY-MM-DD."
    )
    last_day: str | None = Field(default=None, description="The last of those further days.")
    rebuild: bool = Field(default=True, description="Build a day even if it is up to date.")
    retry_blocked: bool = Field(default=True, description="Build a day that failed last time.")
    pipeline_version: str | None = Field(
        default=None, description="If set, a worker with other code or settings refuses the run."
    )

    def covers(self, day: date) -> bool:
        """Whether the day is one of the further days."""
        last = date.fromisoformat(self.last_day) if self.last_day else date.max
        return self.first_day is not None and date.fromisoformat(self.first_day) <= day <= last
