"""`netlift.read_logs`."""

import os
import warnings
from collections import Counter
from pathlib import Path

import polars as pl

from netlift.core.errors import InputError
from netlift.core.event_columns import EVENT_COLUMNS, SESSION_FACTS
from netlift.core.formatting import count_of
from netlift.core.model_names import canonical_model
from netlift.core.sql import connect_temporary
from netlift.intake.deduplication import (
    INDEX_INPUT_COLUMNS,
    drop_withdrawn,
    fullest_copies,
    index_copies,
    is_unique_id,
)
from netlift.intake.home_users import fill_home_users
from netlift.intake.plain_forks import drop_plain_forks
from netlift.intake.speakers import drop_repeated_tokens, link_subagents
from netlift.logs.errors import NotALog, UnreadableLog
from netlift.logs.event import Event
from netlift.logs.files import LogFile, list_files
from netlift.logs.frames import to_frame
from netlift.logs.links import is_draw, is_link, is_telemetry
from netlift.logs.parsing import read_events
from netlift.logs.s3_files import require_s3_files
from netlift.logs.unknown_records import UnknownRecords
from netlift.settings.config import Config, load_config
from netlift.settings.logs import LogSettings

_CAUSES_SHOWN = 3
_EVENTS_A_FRAME = 10_000
# Counts of what was left out, by unit ("record" or "file") and reason.
_Causes = Counter[tuple[str, str]]


def read_logs(
    *paths: str | os.PathLike[str], home: str | os.PathLike[str] | None = None
) -> pl.DataFrame:
    """The events in these files, folders and s3:// prefixes, with repeats removed.

    The text is not redacted. Raises `InputError` for a path that is missing or holds no usable
    log. Warns of records and logs that had to be left out. With `home`, the netlift.toml in that
    folder applies.
    """
    if not paths:
        raise InputError("read_logs needs at least one file or folder")
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError("read_logs takes each path as an argument: read_logs(*paths)")
    if home is not None and not Path(home).is_dir():
        raise InputError(f"{os.fspath(home)}: no such home folder")
    config = Config() if home is None else load_config(Path(home))
    sources = []
    for number, path in enumerate(os.fspath(path) for path in paths):
        reader = _PathReader(config.logs)
        copies = reader.read(path)
        if reader.losses:
            warnings.warn(f"{path}: left out {_summary(reader.losses)}", stacklevel=2)
        for warning in reader.unknown.warnings():
            warnings.warn(f"{path}: {warning}", stacklevel=2)
        sources.append(copies.with_columns(namespace=pl.lit(str(number))))
    copies = drop_plain_forks(drop_withdrawn(pl.concat(sources, rechunk=True).filter(~is_draw())))
    events = _fill_session_gaps(_deduplicate(copies))
    events = drop_repeated_tokens(link_subagents(fill_home_users(events)))
    logged = events["model_raw"].drop_nulls().unique()
    canonical = {name: canonical_model(name, config.models) for name in logged}
    model = pl.col("model_raw").replace(canonical)
    return events.with_columns(model=model).select(*EVENT_COLUMNS)


class _PathReader:
    """Reads the files under one path. Small files share a frame, since each has a fixed cost."""

    def __init__(self, settings: LogSettings) -> None:
        self._settings = settings
        self._frames: list[pl.DataFrame] = []
        self._events: list[Event] = []
        self._sources: list[bytes] = []
        self.losses: _Causes = Counter()
        self.unknown = UnknownRecords()

    def read(self, path: str) -> pl.DataFrame:
        """Every copy of an event, with the path of its file as `source`."""
        unrelated: _Causes = Counter()
        records, unreadable = 0, []
        # Unlike Path's, this leaves a name such as ~draft.csv as it is.
        local = os.path.expanduser(path)  # noqa: PTH111
        for file in require_s3_files(path) if "://" in path else list_files(local):
            try:
                records += self._read_file(file)
            except NotALog as problem:
                unrelated["file", problem.reason] += 1
            except UnreadableLog as problem:
                self.losses["file", problem.reason] += 1
                unreadable.append(os.fsencode(file.path))
        if not records:
            causes = _summary(self.losses or unrelated) or "the folder holds no files"
            raise InputError(f"{path}: no usable log: {causes}")
        self._close_frame()
        copies = pl.concat(self._frames)
        return copies.filter(~pl.col("source").is_in(unreadable)) if unreadable else copies

    def _read_file(self, file: LogFile) -> int:
        records = 0
        unknown: Counter[str] = Counter()
        for batch in read_events(file, self._settings):
            records += batch.records
            unknown.update(batch.unknown)
            self.losses.update(("record", reject.reason) for reject in batch.rejects)
            self._events += batch.events
            self._sources += [os.fsencode(file.path)] * len(batch.events)
            if len(self._events) >= _EVENTS_A_FRAME:
                self._close_frame()
        self.unknown.add_file(batch.format, unknown, records)
        return records

    def _close_frame(self) -> None:
        frame, faults = to_frame(self._events, 0)
        self.losses.update(("record", fault) for fault in faults.values())
        sources = [source for row, source in enumerate(self._sources) if row not in faults]
        self._frames.append(frame.hstack([pl.Series("source", sources, pl.Binary)]))
        self._events, self._sources = [], []


def _deduplicate(copies: pl.DataFrame) -> pl.DataFrame:
    """One row per event, in the order read. `session_key` tells apart sessions of one name."""
    copies = copies.with_row_index("piece_row").with_columns(
        session_key="session_id",
        file_id=pl.struct("namespace", "source").rle_id(),
        has_unique_id=is_unique_id(pl.col("session_id")),
    )
    # The rule changes nothing in a session that repeats no event and whose id cannot collide.
    scope = pl.when(~pl.col("is_portable")).then("session_id")
    may_collide = ~pl.col("has_unique_id") & (pl.col("file_id").n_unique() > 1)
    # A fresh export may repeat an event under another id.
    second = pl.col("timestamp").dt.epoch("s")
    moment = pl.struct("session_id", "role", "agent_id", second).hash()
    may_repeat = pl.col("file_id").min().over(moment) != pl.col("file_id")
    suspects = pl.col("session_id").filter(
        pl.struct("event_id", scope).is_duplicated() | may_collide | may_repeat | is_telemetry()
    )
    is_affected = copies.select(pl.col("session_id").is_in(suspects.implode())).to_series()
    if not is_affected.any():
        return copies.filter(~is_link())
    kept = _kept_copies(copies.filter(is_affected)).select(copies.columns)
    return pl.concat([copies.filter(~is_affected, ~is_link()), kept]).sort("piece_row")


def _kept_copies(copies: pl.DataFrame) -> pl.DataFrame:
    """The copies that the pipeline would keep, with ids as logged unless events share one."""
    copies = copies.with_columns(
        piece=0,
        position="piece_row",
        is_namespace_named=False,
        source_user_id=pl.lit(None, pl.String),
        # The pipeline dates an undated event by this. Here it stays undated.
        first_seen_at=pl.lit(None, copies.schema["timestamp"]),
    )
    # The index's merged attributes go unread here, and are slow to make.
    bare = copies.with_columns(attributes=pl.lit(None, pl.String))
    inputs = bare.select(*INDEX_INPUT_COLUMNS, "piece", "piece_row").to_arrow()
    with connect_temporary() as connection:
        index_copies(connection, inputs, copies["session_id"].unique(), append=False)
        index = connection.table("session_index").pl().sort("piece_row")
        logged_names = connection.table("logged_sessions").select("session_id, logged_session_id")
        owner = index["session_id"].replace(dict(logged_names.fetchall()))
    copies = copies.filter(pl.col("piece_row").is_in(index["piece_row"].implode()))
    is_original = (pl.col("session_id") == owner) & ~pl.col("is_replayed")
    copies = copies.with_columns(
        *index.select("event_id", "timestamp", "sitting_id", "position", session_key="session_id"),
        pl.col("user_id").fill_null(index["user_id"]),
        pl.col("task_id").fill_null(index["task_id"]),
        session_id=owner,
        position_in_file="position",
        is_original=is_original & pl.col("timestamp").eq_missing(index["timestamp"]),
    )
    # An event stands where its original does, and keeps a fact that any of its copies states.
    copies = copies.sort("is_original", descending=True, maintain_order=True).with_columns(
        pl.col("piece_row", *SESSION_FACTS).first(ignore_nulls=True).over("event_id")
    )
    _warn_of_shared_ids(index)
    logged_id = pl.col("event_id").str.strip_prefix(pl.col("session_key") + "/")
    return fullest_copies(copies).with_columns(logged_id)


def _warn_of_shared_ids(index: pl.DataFrame) -> None:
    notes = {
        "is_renumbered": "with the event_id of a different event, and added ~2, ~3 to the ids",
        "is_edit": "in one wording, of several that have the same event_id and time",
    }
    for flag, note in notes.items():
        if events := index.filter(flag)["event_id"].n_unique():
            warnings.warn(f"kept {count_of(events, 'event')} {note}", stacklevel=5)


def _fill_session_gaps(events: pl.DataFrame) -> pl.DataFrame:
    """Gives an event that lacks a time or a session fact that of its neighbour in the session."""
    names = [n for n in (*SESSION_FACTS, "timestamp") if 0 < events[n].null_count() < events.height]
    return events.with_columns(pl.col(names).forward_fill().backward_fill().over("session_key"))


def _summary(causes: _Causes) -> str:
    phrases = [
        f"{number} {unit}{'s' if number > 1 else ''} ({reason})"
        for (unit, reason), number in causes.most_common(_CAUSES_SHOWN)
    ]
    return ", ".join(phrases + ["and more"] * (len(causes) > _CAUSES_SHOWN))
