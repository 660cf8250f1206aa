"""The published tables, for commands that only read."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import duckdb
import polars as pl

from netlift.core.errors import InputError, NetliftError
from netlift.core.sql import connect
from netlift.intake.rejects import REJECTS_KEY, has_rejects
from netlift.intake.tables import REJECTS
from netlift.stages.plan import Plan
from netlift.stages.registry import STAGES
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import partition_key, published_days, read_parquet


@dataclass(frozen=True)
class StoredSegments:
    home: Home
    frame: pl.DataFrame
    warnings: list[str]

    @cached_property
    def labelled(self) -> pl.DataFrame | None:
        """The segments of the sessions that a person has labelled, by those labels."""
        from netlift.stages.labelled_segments import labelled_segments

        return labelled_segments(self.home) if self.home.labels_dir.exists() else None


def list_days(days: Sequence[date]) -> str:
    return (
        ", ".join(map(str, days))
        if len(days) <= 3
        else f"{len(days)} days, {days[0]} to {days[-1]}"
    )


def stored_segments(
    home: Home,
    first: date | None = None,
    last: date | None = None,
    where: pl.Expr | None = None,
    columns: Sequence[str] | None = None,
) -> StoredSegments:
    """The last good version of each day, from one classifier version only.

    `where` is applied as each day is read, so that a sample of a large period fits in memory.
    """

    def is_wanted(day: date) -> bool:
        return max(first or date.min, home.config.pipeline.first_day) <= day <= (last or date.max)

    stored = published_days(home.store, "segments")
    if not stored:
        raise InputError(f"nothing is stored in {home.path} yet. Run: netlift run PATH")
    days = list(filter(is_wanted, stored))
    if not days:
        raise InputError(f"no sitting started in that period. Stored: {list_days(list(stored))}")
    plan = Plan(home)
    # The days that are up to date set the standard; failing those, the latest does.
    standard = max(days, key=lambda day: (plan.is_current("segments", day), day))
    kept = [d for d in days if plan.is_current("segments", d) or _is_alike(home, d, standard)]
    behind = [d for d in plan.days if is_wanted(d) and not plan.is_current("segments", d)]
    problems = {
        "Left out, being unbuilt, blocked or from another classifier or set of metrics": sorted(
            {*behind, *days} - {*kept}
        ),
        "Out of date, so their last good version is used": [d for d in behind if d in kept],
    }
    warnings = [
        f"{what}: {list_days(which)}. See netlift status."
        for what, which in problems.items()
        if which
    ]
    frames = (read_parquet(home.store, partition_key("segments", day), columns) for day in kept)
    frame = pl.concat(frames if where is None else (each.filter(where) for each in frames))
    unbuilt = STAGES["segments"].table(home.config).empty().select(columns or pl.all())
    return StoredSegments(home, pl.concat([unbuilt, frame], how="diagonal_relaxed"), warnings)


def _is_alike(home: Home, day: date, standard: date) -> bool:
    keys = [partition_key("segments", each) for each in (day, standard)]
    versions = pl.concat(read_parquet(home.store, key, ["classifier_version"]) for key in keys)
    first, second = (pl.read_parquet_schema(home.store.path(key)) for key in keys)
    return versions.n_unique() <= 1 and first == second


def stored_tables(
    home: Home, names: Collection[str] = STAGES, first: date = date.min
) -> duckdb.DuckDBPyConnection:
    """A view of each table from the `first` day, on a connection that can open no other file."""
    keys = {
        name: [partition_key(name, d) for d in published_days(home.store, name) if d >= first]
        for name in names
    }
    keys[REJECTS.name] = [REJECTS_KEY] if has_rejects(home) else []
    contracts = [REJECTS, *(STAGES[name].table(home.config) for name in names)]
    connection = connect(**{t.name: t.empty() for t in contracts if not keys[t.name]})
    paths = {name: [str(home.store.path(key)) for key in held] for name, held in keys.items()}
    for name, files in paths.items():
        if files:
            try:
                connection.read_parquet(
                    files, union_by_name=True, hive_partitioning=False
                ).create_view(name)
            except duckdb.Error as error:
                raise NetliftError(f"{error}\nnetlift run builds a damaged day again.") from None
    connection.execute("set allowed_paths = ?", [[p for files in paths.values() for p in files]])
    connection.execute("set temp_directory = ''; set enable_external_access = false")
    connection.execute("set lock_configuration = true")
    return connection


def _frame_of(result: duckdb.DuckDBPyRelation) -> pl.DataFrame:
    """With intervals as text, since Polars has no type for them, and sums as plain integers."""
    casts = {"interval": "varchar", "hugeint": "bigint", "uuid": "varchar"}
    columns = [
        duckdb.SQLExpression(f"#{number}").cast(casts.get(kind.id, kind)).alias(name)
        for number, (name, kind) in enumerate(zip(result.columns, result.types, strict=True), 1)
    ]
    return pl.DataFrame(result.select(*columns).pl())


def run_query(home: Home, query: str) -> pl.DataFrame:
    """One statement that only reads."""
    with stored_tables(home) as connection:
        try:
            kinds = [statement.type for statement in connection.extract_statements(query)]
            # Not EXPLAIN: with ANALYZE it runs any statement.
            if kinds != [duckdb.StatementType.SELECT]:
                raise InputError("netlift sql takes one statement that only reads, such as SELECT")
            return _frame_of(connection.sql(query))
        except duckdb.Error as error:
            raise InputError(str(error)) from None
