"""The lines of netlift status."""

from collections.abc import Iterator

from netlift.cli.intake_view import held_back_lines, intake_lines, pending_lines, warning_lines
from netlift.core.formatting import count_of
from netlift.intake.inbox import waiting_batches
from netlift.intake.ingest import is_index_due, unread_files
from netlift.intake.ledger import load_ledger
from netlift.intake.sources import load_sources, source_exists
from netlift.intake.summary import summarize_intake
from netlift.stages.plan import Plan
from netlift.warehouse.home import Home


def status_lines(home: Home) -> Iterator[str]:
    sources, summary = load_sources(home), summarize_intake(home)
    yield f"Home      {home.path}"
    if not sources and not summary.entries and not waiting_batches(home):
        yield "Nothing has been read yet. Run: netlift run PATH"
        return
    for source in sources:
        gone = "" if source_exists(source.path) else " (gone; what was read from it is kept)"
        yield f"Source    {source.path}{gone}"
    if summary.last_read_at:
        yield f"Intake    last at {summary.last_read_at:%Y-%m-%d %H:%M} UTC"
    yield from intake_lines(summary)
    yield ""
    plan = Plan(home)
    yield from warning_lines(home, summary, plan)
    to_do = [*_unread_lines(home), *held_back_lines(home), *pending_lines(plan.pending())]
    yield from to_do or ["Every day is up to date."]


def _unread_lines(home: Home) -> Iterator[str]:
    ledger = load_ledger(home)
    held = {file_id for file_id, reading in ledger.files.items() if reading.state == "held back"}
    if unread := [file for file in unread_files(home, ledger) if file.file_id not in held]:
        yield f"New or changed: {count_of(len(unread), 'file')}. To read them, run netlift run."
    if batches := len(waiting_batches(home)):
        yield f"Collected and waiting: {count_of(batches, 'file')}. To read them, run netlift run."
    if is_index_due(home):
        yield "An intake or an erasure did not finish. To finish it, run netlift run."
