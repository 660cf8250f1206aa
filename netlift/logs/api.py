"""`netlift.read_logs`."""

import os
import warnings
from collections import Counter
from pathlib import Path

import polars as pl

from netlift.core.errors import InputError
from netlift.core.event_columns import EVENT_COLUMNS
from netlift.core.model_names import canonical_model
from netlift.logs.duplicates import merge_copies
from netlift.logs.event import Event
from netlift.logs.files import LogFile, list_files
from netlift.logs.frames import to_frame
from netlift.logs.parsing import NotALog, UnreadableLog, read_events
from netlift.logs.s3_files import list_s3_files
from netlift.settings.config import Config, load_config
from netlift.settings.logs import LogSettings

_CAUSES_SHOWN = 3
_EVENTS_A_FRAME = 10_000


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
    for number, path in enumerate(paths):
        events, losses = _read_path(os.fspath(path), config.logs)
        if losses:
            warnings.warn(f"{os.fspath(path)}: left out {_summary(losses)}", stacklevel=2)
        sources.append(events.with_columns(source=pl.lit(number, pl.Int64)))
    events = merge_copies(pl.concat(sources))
    logged = events["model_raw"].drop_nulls().unique()
    canonical = {name: canonical_model(name, config.models) for name in logged}
    model = pl.col("model_raw").replace(canonical)
    return events.with_columns(model=model).select(*EVENT_COLUMNS)


class _Intake:
    """What one path holds. Small files share a frame, since each frame has a fixed cost."""

    def __init__(self, settings: LogSettings) -> None:
        self._settings = settings
        self._frames: list[pl.DataFrame] = []
        self._events: list[Event] = []
        self.records = 0
        self.losses: Counter[str] = Counter()
        self.unrelated: Counter[str] = Counter()

    def add(self, file: LogFile) -> None:
        frames, events, held, records = (
            len(self._frames),
            self._events,
            len(self._events),
            self.records,
        )
        try:
            for batch in read_events(file, self._settings):
                self.records += batch.records
                self.losses.update(f"record: {reject.reason}" for reject in batch.rejects)
                self._events += batch.events
                if len(self._events) >= _EVENTS_A_FRAME:
                    self._close_frame()
        except NotALog as problem:
            self.unrelated[f"file: {problem.reason}"] += 1
        except UnreadableLog as problem:
            self.losses[f"file: {problem.reason}"] += 1
            del self._frames[frames:]
            self._events, self.records = events[:held], records

    def finish(self) -> pl.DataFrame:
        self._close_frame()
        return pl.concat(self._frames)

    def _close_frame(self) -> None:
        frame, faults = to_frame(self._events, 0)
        self.losses.update(f"record: {fault}" for fault in faults)
        self._frames.append(frame)
        self._events = []


def _read_path(path: str, settings: LogSettings) -> tuple[pl.DataFrame, Counter[str]]:
    """The events, and what was lost on the way, counted by cause."""
    intake = _Intake(settings)
    for file in _files_at(path):
        intake.add(file)
    if not intake.records:
        causes = _summary(intake.losses or intake.unrelated) or "the folder holds no files"
        raise InputError(f"{path}: no usable log: {causes}")
    return intake.finish(), intake.losses


def _files_at(path: str) -> list[LogFile]:
    if "://" not in path:
        # Unlike Path's, this leaves a name such as ~draft.csv as it is.
        return list_files(os.path.expanduser(path))  # noqa: PTH111
    try:
        files = list_s3_files(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be listed ({error.strerror})") from None
    if not files:
        raise InputError(f"{path}: no such object or prefix")
    return files


def _summary(causes: Counter[str]) -> str:
    phrases = []
    for cause, number in causes.most_common(_CAUSES_SHOWN):
        unit, _, reason = cause.partition(": ")
        phrases.append(f"{number} {unit}{'s' if number > 1 else ''} ({reason})")
    return ", ".join(phrases + ["and more"] * (len(causes) > _CAUSES_SHOWN))
