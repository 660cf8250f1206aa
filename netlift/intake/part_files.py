"""The part files of desensitized_events, which are added or replaced, never edited."""

from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path, PurePosixPath

import polars as pl

from netlift.core.errors import NetliftError
from netlift.core.event_columns import with_later_columns
from netlift.intake.tables import DESENSITIZED_EVENTS
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import read_parquet, row_count
from netlift.warehouse.staged_write import Audit, StagedWrite

_MAX_ROWS = 50_000
_MAX_BYTES = 64 * 2**20
_FOLDER = "warehouse/desensitized_events"
_RETIRED_KEY = "warehouse/retired_parts.json"
_ROW_GROUP_BYTES = 2**20
# Each column of a row group has a fixed cost, so one of long rows may be up to four times as large.
_ROW_GROUP_ROWS = 2_500


def fills_part_file(rows: int, size: int) -> bool:
    return rows >= _MAX_ROWS or size >= _MAX_BYTES


def part_file_key(part: str) -> str:
    return f"{_FOLDER}/{part}.parquet"


def read_part_file(home: Home, part: str) -> pl.DataFrame:
    rows = read_parquet(home.store, part_file_key(part))
    return DESENSITIZED_EVENTS.conform(with_later_columns(rows))


def stored_part_files(home: Home) -> list[str]:
    paths = map(PurePosixPath, home.store.list(_FOLDER))
    return [path.stem for path in paths if path.suffix == ".parquet"]


def retired_part_files(home: Home) -> set[str]:
    """The part files that were replaced or given up. Any other that is gone is a loss."""
    return home.read_record_or(_RETIRED_KEY, set[str]())


def retire_part_files(home: Home, parts: Collection[str]) -> None:
    if parts:
        home.write_record(_RETIRED_KEY, sorted(retired_part_files(home).union(parts)))


def reinstate_part_files(home: Home, parts: Collection[str]) -> None:
    home.write_record(_RETIRED_KEY, sorted(retired_part_files(home).difference(parts)))


def stored_row_count(home: Home) -> int:
    """The rows of desensitized_events, read from the part files' footers."""
    return sum(row_count(home.store, part_file_key(name)) for name in stored_part_files(home))


def write_part_file(output: StagedWrite, rows: pl.DataFrame) -> None:
    """Write one part file, by time and in small row groups, so that a day reads little of it."""
    if rows.is_empty():
        return
    started_at = pl.col("timestamp").min().over("session_id")
    group_rows = 1 + int(rows.height * _ROW_GROUP_BYTES / rows.estimated_size())
    group_rows = min(max(group_rows, _ROW_GROUP_ROWS), 4 * group_rows)
    output.write(rows.sort(started_at, maintain_order=True), group_rows)
    output.end_file()


def publish_part_files(home: Home, staged: Sequence[Path]) -> list[str]:
    for path in staged:
        home.store.publish(path, part_file_key(path.stem))
    return [path.stem for path in staged]


def part_files_by_log(home: Home, file_ids: Collection[str]) -> dict[str, list[str]]:
    """The part files with rows of each log file. After a killed run, the ledger may lack some."""
    found: dict[str, list[str]] = {}
    for part in stored_part_files(home):
        held = read_parquet(home.store, part_file_key(part), ["file_id"])["file_id"].unique()
        for file_id in held:
            if file_id in file_ids:
                found.setdefault(file_id, []).append(part)
    return found


def rewrite_part_files(
    home: Home,
    parts: Iterable[str],
    change: Callable[[pl.DataFrame], pl.DataFrame],
    audit: Audit,
) -> dict[str, list[str]]:
    """Replace each part file that `change` alters, and return the new names under the old."""
    successors = {}
    for part in parts:
        before = read_part_file(home, part)
        after = change(before)
        if after.equals(before):
            continue
        with home.staging() as folder:
            output = StagedWrite(
                DESENSITIZED_EVENTS, folder, home.config.privacy, rows_in=before.height
            )
            output.dropped["erased"] = before.height - after.height
            write_part_file(output, after)
            [failures] = audit([output])
            if failures:
                raise NetliftError(f"a rewritten part file failed its gate: {'; '.join(failures)}")
            successors[part] = publish_part_files(home, output.files)
        retire_part_files(home, [part])
        home.store.delete(part_file_key(part))
    return successors
