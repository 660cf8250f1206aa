"""Days that have sittings but no file, of which an answer would otherwise say nothing."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, date, datetime

from netlift.core.formatting import list_days
from netlift.intake.manifest import load_manifest
from netlift.stages.registry import STAGES
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import published_days

# The tables with rows about a session, as against a window.
SESSION_TABLES = tuple(name for name, stage in STAGES.items() if stage.window_over is None)


def missing_day_warnings(
    home: Home, tables: Iterable[str], first: date | None = None, last: date | None = None
) -> list[str]:
    """A line for the tables that lack the same days of the period."""
    first = max(first or date.min, home.config.pipeline.first_day)
    last = min(last or date.max, datetime.now(UTC).date())
    expected = {day for day in load_manifest(home).days if first <= day <= last}
    lacking = defaultdict(list)
    for table in tables:
        if days := expected - published_days(home.store, table).keys():
            lacking[tuple(sorted(days))].append(table)
    return [
        f"Incomplete: no file of {', '.join(names)} for {list_days(days)}. "
        "netlift run builds what is missing, and netlift status says what holds it up."
        for days, names in lacking.items()
    ]
