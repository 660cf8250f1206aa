"""The priced calls of every stored day, summed, and cached until the day or a price changes."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from io import BytesIO

import polars as pl

from netlift.core.code_version import code_version
from netlift.core.fingerprints import digest
from netlift.metrics.call_costs import CALL_COLUMNS, TOKEN_COLUMNS, priced_calls
from netlift.queries.segments import event_chunks, project_label, stored_days
from netlift.settings.pricing import Pricing
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import published_days

_CACHE_KEY = "spending.parquet"
# In the cache's footer, since a day with no tokens has no rows.
_SOURCES_NOTE = "netlift.sources"
_READ = (*CALL_COLUMNS, "day", "session_id", "user_id", "project", "project_name")
_KEYS = ("day", "sitting_id", "session_id", "user_id", "project", "model", "is_listed", "is_logged")
_SUMMED = ("calls", *TOKEN_COLUMNS, "cost", "unconverted_usd")


def spending_rows(home: Home) -> pl.DataFrame:
    """One row per day of the call, sitting, session and model."""
    days, pricing = stored_days(home, None, None), home.config.all_prices
    version = digest(code_version(__name__).digest, pricing)
    files = published_days(home.store, "events")
    sources = {day: digest(version, day, files.get(day)) for day in days}
    cached, known = _read_cache(home)
    unknown = [day for day, source in sources.items() if source not in known]
    chunks = event_chunks(home, unknown, _READ) if unknown else ()
    new = [_summed(events, pricing, sources) for events in chunks]
    current = sorted(known.intersection(sources.values()))
    kept = [cached.filter(pl.col("source").is_in(current))] if current else []
    rows = pl.concat([*kept, *new])
    if known != set(sources.values()):
        content = BytesIO()
        rows.write_parquet(content, metadata={_SOURCES_NOTE: " ".join(sources.values())})
        home.cache_rows(
            _CACHE_KEY, content.getvalue(), lambda: published_days(home.store, "events") == files
        )
    return rows.drop("source")


def _read_cache(home: Home) -> tuple[pl.DataFrame, set[str]]:
    with suppress(OSError, KeyError, pl.exceptions.PolarsError):
        content = (home.cache_dir / _CACHE_KEY).read_bytes()
        sources = pl.read_parquet_metadata(content)[_SOURCES_NOTE]
        return pl.read_parquet(content), set(sources.split())
    return pl.DataFrame(), set()


def _summed(events: pl.DataFrame, pricing: Pricing, sources: Mapping[date, str]) -> pl.DataFrame:
    calls = priced_calls(events, pricing).with_columns(
        source=pl.col("day").replace_strict(sources, return_dtype=pl.String),
        day=pl.col("timestamp").dt.date(),
        project=project_label(),
        calls=pl.lit(1, pl.Int64),
    )
    sums = calls.group_by(*_KEYS, "source").agg(map(known_sum, _SUMMED))
    # A copy, since the keys are views that would keep the strings of every event in memory.
    return pl.DataFrame(sums.to_arrow(compat_level=pl.CompatLevel.oldest()))


def known_sum(column: str) -> pl.Expr:
    """The sum, which is null if every value is."""
    return pl.when(pl.col(column).count() > 0).then(pl.sum(column))
