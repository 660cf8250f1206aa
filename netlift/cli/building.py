"""The steps of the commands that build. Dagster is imported only if there is work."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date

from filelock import Timeout

from netlift.cli.alerts_view import alert_lines
from netlift.cli.bars import progress_bar
from netlift.cli.leaderboard_view import show_leaderboard
from netlift.cli.log_folders import usual_folders
from netlift.cli.output import paragraph, say, show
from netlift.cli.spend_view import show_summary
from netlift.cli.status_view import held_back_lines, intake_lines, pending_lines, warning_lines
from netlift.core.errors import InputError
from netlift.core.formatting import count_of
from netlift.core.imports import lasting_imports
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
from netlift.logs.s3_files import require_s3_files
from netlift.notify.delivery import deliver
from netlift.queries.alerts import declines_in, regressions
from netlift.queries.change_notes import note_warnings
from netlift.queries.leaderboard import default_leaderboard, window_if_large, window_with_switches
from netlift.queries.segments import has_segments
from netlift.queries.spending import stored_spending
from netlift.queries.status import Status
from netlift.queries.task_costs import task_costs
from netlift.queries.trials import trial_results
from netlift.report.stored_page import REPORT_KEY, is_page_outdated
from netlift.stages.labels import share_labels
from netlift.warehouse.home import Home


@contextmanager
def run_lock(home: Home) -> Iterator[None]:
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


def check_paths(home: Home, paths: Sequence[str] = ()) -> None:
    """Raises InputError for a path that cannot be a source, or if there is nothing to read."""
    registered = {source.path for source in load_sources(home)}
    if not paths and not Status(home).has_input():
        say(*usual_folders(), "")
        raise InputError("no source is registered yet. Name your logs: netlift run PATH")
    for path in paths:
        if not path or not (source_exists(found := absolute_source(path)) or found in registered):
            raise InputError(f"{path}: no such file or folder")
        if found == str(home.path.resolve()):
            raise InputError(f"{path} is the home itself; give --home another folder")
        if found != found.encode(errors="replace").decode():
            raise InputError(f"{path!a} is not valid UTF-8; name a folder above it")
        if "://" in found and found not in registered:
            require_s3_files(found)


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
        with lasting_imports():
            from pipelines.launch import launch

        launch(home, read_logs=True)
    new = [path for path in dict.fromkeys(map(absolute_source, paths)) if path not in known]
    if unusable := why_unusable(home, new):
        unregister(home, list(unusable))
        raise InputError("\n".join(f"no usable log in {p}: {why}" for p, why in unusable.items()))


def build_stale(home: Home) -> None:
    share_labels(home)
    if Status(home).pending:
        with lasting_imports():
            from pipelines.launch import launch

        launch(home)
    elif has_segments(home) and is_page_outdated(home):
        from netlift.report.page import render_report

        home.store.write(REPORT_KEY, render_report(home))


def show_intake(home: Home) -> None:
    status = Status(home)
    show("\n".join(intake_lines(status)))
    say(*warning_lines(status))


def show_spending(home: Home) -> None:
    if not has_segments(home) or (spending := stored_spending(home)).rows.is_empty():
        return
    show()
    show_summary(spending, task_costs(home))
    say("For more: netlift spend --by day, netlift sessions, netlift failures")


def show_stored_leaderboard(home: Home) -> None:
    if not has_segments(home):
        return
    show()
    if window := window_if_large(home):
        show(f"The {count_of(home.config.pipeline.window_days, 'day')} to {window.end}:")
        declines = declines_in(home, regressions(home, window.end), window.start, window.end)
        show_leaderboard(window_with_switches(home, window), home.config, declines=declines)
        say("\nFor all stored days: netlift leaderboard")
    else:
        board, warnings = default_leaderboard(home)
        declines = declines_in(home, regressions(home, None), None, None)
        show_leaderboard(board, home.config, declines=declines)
        say(*warnings)
    for trial in trial_results(home):
        show()
        paragraph(f"Experiment {trial.experiment}. {trial.message}")
    say(*note_warnings(home))
    say("\nFor charts and every metric: netlift report")


def exit_status(home: Home, first: date = date.min, last: date = date.max) -> int:
    """Returns 1, after saying why, if a file was held back or a day of the period is not built.

    It also prints and sends open alerts, which leave the status alone: that is for netlift check.
    """
    say(*alert_lines(regressions(home, None)))
    status = Status(home)
    problems = [*held_back_lines(status), *pending_lines(status, lambda day: first <= day <= last)]
    say(*problems, *deliver(home))
    return 1 if problems else 0
