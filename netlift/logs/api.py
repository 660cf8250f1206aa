"""`netlift.read_logs`."""

import os
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from netlift.config import Config, load_config
from netlift.errors import InputError
from netlift.logs.columns import EVENT_COLUMNS
from netlift.logs.duplicates import merge_copies
from netlift.logs.files import LogFile, list_files
from netlift.logs.parsing import NotALog, ParsedBatch, UnreadableLog, parse_file
from netlift.logs.settings import LogSettings
from netlift.models import canonical_model

_CAUSES_SHOWN = 3


def read_logs(
    *paths: str | os.PathLike[str], home: str | os.PathLike[str] | None = None
) -> pl.DataFrame:
    """The events in these files and folders, with repeats removed. The text is not redacted.

    Raises `InputError` for a path that is missing or holds no usable log. Warns of records and
    logs that had to be left out. With `home`, the netlift.toml in that folder applies.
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


def _read_path(path: str, settings: LogSettings) -> tuple[pl.DataFrame, Counter[str]]:
    """The events, and what was lost on the way, counted by cause."""
    losses: Counter[str] = Counter()
    unrelated: Counter[str] = Counter()
    batches = list(_read_files(list_files(path), settings, losses, unrelated))
    if not any(batch.records for batch in batches):
        causes = _summary(losses or unrelated) or "the folder holds no files"
        raise InputError(f"{path}: no usable log: {causes}")
    return pl.concat([batch.events for batch in batches]), losses


def _read_files(
    files: list[LogFile], settings: LogSettings, losses: Counter[str], unrelated: Counter[str]
) -> Iterator[ParsedBatch]:
    for file in files:
        try:
            batches = list(parse_file(file, settings))
        except NotALog as problem:
            unrelated[f"file: {problem.reason}"] += 1
        except UnreadableLog as problem:
            losses[f"file: {problem.reason}"] += 1
        else:
            losses.update(f"record: {bad.reason}" for batch in batches for bad in batch.rejects)
            yield from batches


def _summary(causes: Counter[str]) -> str:
    phrases = []
    for cause, number in causes.most_common(_CAUSES_SHOWN):
        unit, _, reason = cause.partition(": ")
        phrases.append(f"{number} {unit}{'s' if number > 1 else ''} ({reason})")
    return ", ".join(phrases + ["and more"] * (len(causes) > _CAUSES_SHOWN))
