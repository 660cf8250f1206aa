"""What the commands that build have in common. Dagster is imported only if there is work."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from filelock import Timeout

from netlift.cli.bars import progress_bar
from netlift.cli.output import say
from netlift.core.errors import InputError
from netlift.core.progress import shown_by
from netlift.intake.ingest import is_intake_due
from netlift.intake.sources import (
    absolute_source,
    load_sources,
    register,
    source_exists,
    unregister,
)
from netlift.intake.summary import why_unusable
from netlift.logs.s3_files import check_s3_source
from netlift.queries.status import Status
from netlift.warehouse.home import Home


@contextmanager
def building(home: Home) -> Iterator[None]:
    """Creates the home, holds its run lock, and shows progress bars."""
    home.create()
    lock = home.run_lock()
    try:
        lock.acquire(blocking=False)
    except Timeout:
        say(f"Another netlift command is building in {home.path}. Waiting for it.")
        lock.acquire()
    try:
        with shown_by(progress_bar):
            yield
    finally:
        lock.release()


def check_paths(home: Home, paths: Sequence[str]) -> None:
    """Raises InputError for a path that cannot be a source, or if there is nothing to read."""
    registered = {source.path for source in load_sources(home)}
    if not paths and not Status(home).has_input():
        raise InputError("no source is registered yet. Name your logs: netlift run PATH")
    for path in paths:
        if not path or not (source_exists(found := absolute_source(path)) or found in registered):
            raise InputError(f"{path}: no such file or folder")
        if found == str(home.path.resolve()):
            raise InputError(f"{path} is the home itself; give --home another folder")
        if found != found.encode(errors="replace").decode():
            raise InputError(f"{path!a} is not valid UTF-8; name a folder above it")
        if "://" in found and found not in registered:
            check_s3_source(found)


def ingest_sources(
    home: Home, paths: Sequence[str] = (), user: str | None = None, namespace: str | None = None
) -> None:
    """Register the paths and read what is new. A new path with no usable log is not kept."""
    known = {source.path for source in load_sources(home)}
    register(home, paths, user, namespace)
    for source in load_sources(home):
        if not source_exists(source.path):
            say(f"{source.path} is gone. What was read from it is kept.")
    if is_intake_due(home):
        from pipelines.launch import read_sources

        read_sources(home)
    new = [path for path in dict.fromkeys(map(absolute_source, paths)) if path not in known]
    if unusable := why_unusable(home, new):
        unregister(home, list(unusable))
        raise InputError("\n".join(f"no usable log in {p}: {why}" for p, why in unusable.items()))


def build_stale(home: Home) -> None:
    if Status(home).pending:
        from pipelines.launch import build_stale_days

        build_stale_days(home)
