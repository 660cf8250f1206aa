"""Masks forgotten names in Dagster's history, which lists the files that were left out.

Dagster has no call for this, and deleting a run leaves its checks behind. So its tables are edited.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import dagster as dg
import sqlalchemy as db
from dagster._core.storage.event_log.schema import (
    AssetCheckExecutionsTable,
    SqlEventLogStorageTable,
)

from assets.desensitized_events import READABLE
from assets.shared.specs import asset_key
from netlift.intake.tombstones import Tombstones
from netlift.warehouse.home import Home
from pipelines.instance import open_instance

_EVENTS = SqlEventLogStorageTable.c.event
_CHECKS = AssetCheckExecutionsTable.c.evaluation_event


def mask_forgotten_names(home: Home) -> None:
    with open_instance(home) as instance:
        storage: Any = instance.event_log_storage
        runs = defaultdict(set)
        for run_id, path in _listed_files(storage):
            runs[path].add(run_id)
        masked = zip(runs, Tombstones(home).mask_forgotten_names(runs), strict=True)
        paths = {path: new for path, new in masked if new != path}
        if not paths:
            return
        # With SQLite, each run also has a database of its own.
        for run_id in set().union(*(runs[path] for path in paths)):
            with storage.run_connection(run_id) as connection:
                _replace(connection, _EVENTS, run_id, paths)
            with storage.run_connection(run_id) as connection:
                _clear_free_pages(connection)
            with storage.index_connection() as connection:
                _replace(connection, _EVENTS, run_id, paths)
                _replace(connection, _CHECKS, run_id, paths)
        with storage.index_connection() as connection:
            _clear_free_pages(connection)


def _listed_files(storage: Any) -> Iterator[tuple[str, str]]:
    """The run and the path of each file that was ever held back or unreadable."""
    key = dg.AssetCheckKey(asset_key("desensitized_events"), READABLE)
    for record in storage.get_asset_check_execution_history(key, limit=sys.maxsize):
        if files := getattr(record.evaluation, "metadata", {}).get("files"):
            yield from ((record.run_id, row.data["file"]) for row in files.records)


def _replace(
    connection: db.Connection, column: db.Column[str], run_id: str, paths: Mapping[str, str]
) -> None:
    of_run = db.update(column.table).where(column.table.c.run_id == run_id)
    # One path may begin with another.
    for path in sorted(paths, key=len, reverse=True):
        old, new = (json.dumps(text)[1:-1] for text in (path, paths[path]))
        connection.execute(of_run.values({column: db.func.replace(column, old, new)}))


def _clear_free_pages(connection: db.Connection) -> None:
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("vacuum")
