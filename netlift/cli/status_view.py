"""Tells what was read and left out, and what holds a file or a day up."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from datetime import date

from netlift.core.formatting import count_of, list_days
from netlift.queries.status import Status

_MAX_LISTED = 10


def status_lines(status: Status) -> Iterator[str]:
    sources, intake = status.sources(), status.intake
    yield f"Home      {status.home.path}"
    if not sources and not intake.entries and not status.waiting_batches():
        yield "Nothing has been read yet. Run: netlift run PATH"
        return
    for path, exists in sources.items():
        yield f"Source    {path}{'' if exists else ' (gone; what was read from it is kept)'}"
    if intake.last_read_at:
        yield f"Intake    last at {intake.last_read_at:%Y-%m-%d %H:%M} UTC"
    yield from intake_lines(status)
    yield ""
    yield from warning_lines(status)
    to_do = [*status.loss, *_unread_lines(status), *held_back_lines(status), *pending_lines(status)]
    yield from to_do or ["Every day is up to date."]


def _unread_lines(status: Status) -> Iterator[str]:
    if unread := status.unread_files():
        yield f"New or changed: {count_of(unread, 'file')}. To read them, run netlift run."
    if batches := status.waiting_batches():
        yield f"Collected and waiting: {count_of(batches, 'file')}. To read them, run netlift run."
    if status.is_index_due() and not status.loss:
        yield "The index is behind, after an upgrade or a run that stopped. Run netlift run."


def _breakdown(counts: Counter[str], form: str = "{count:,} {name}") -> str:
    parts = [form.format(count=count, name=name) for name, count in counts.most_common(4) if count]
    return f" ({', '.join(parts)}{', ...' if len(+counts) > 4 else ''})" if parts else ""


def intake_lines(status: Status) -> Iterator[str]:
    """The totals of the whole warehouse."""
    summary = status.intake
    manifest, stored = summary.manifest, summary.files("stored")
    formats = Counter(entry.format or "empty" for entry in stored)
    records = count_of(sum(entry.records for entry in stored), "record")
    yield f"Read      {records} in {count_of(len(stored), 'file')}{_breakdown(formats)}"
    days = sorted(manifest.days)
    span = f", {days[0]} to {days[-1]}" if days else ""
    yield (
        f"Kept      {count_of(manifest.total('events'), 'event')} in "
        f"{count_of(manifest.total('sessions'), 'session')} on {count_of(len(days), 'day')}{span}"
    )
    edited = manifest.total("edited_events")
    versions = f" (other wordings of {count_of(edited, 'event')} among them)" if edited else ""
    yield f"Dropped   {count_of(summary.duplicates, 'duplicate')}{versions}"
    yield f"Redacted  {count_of(summary.masked.total(), 'value')}{_breakdown(summary.masked)}"
    rejected = summary.rejected
    hint = '; see netlift sql "from rejects"' if rejected else ""
    reasons = _breakdown(rejected, "{name}: {count:,}")
    yield f"Rejected  {count_of(rejected.total(), 'record')}{reasons}{hint}"
    if unknown := summary.unknown_types():
        types = _breakdown(unknown, "{name}: {count:,}")
        yield f"Unknown   {count_of(unknown.total(), 'record')} of a type that is not read{types}"
    if unrelated := summary.files("not a log"):
        yield f"Skipped   {count_of(len(unrelated), 'file')} with no agent log"
    if undated := manifest.total("undated_events"):
        yield f"Undated   {count_of(undated, 'event')}, dated by when netlift first saw them"


def warning_lines(status: Status) -> Iterator[str]:
    yield from (f"Warning: {warning}" for warning in status.intake.unknown_warnings())
    unreadable = status.files("unreadable")
    for entry in unreadable[:_MAX_LISTED]:
        yield f"Could not read {entry.source}: {entry.reason}"
    if len(unreadable) > _MAX_LISTED:
        yield f"Could not read {count_of(len(unreadable) - _MAX_LISTED, 'more file')}."
    if status.intake.has_older_masks:
        yield (
            "Some history was stored under older redaction rules, which missed secrets that "
            "today's find. To mask those too, run netlift redact."
        )
    if collisions := status.intake.manifest.total("id_collisions"):
        yield (
            f"{count_of(collisions, 'session')} had the id of another source's or user's session, "
            "and were kept apart. If sources continue each other, give them one --namespace."
        )
    if renumbered := status.intake.manifest.total("renumbered_events"):
        yield (
            f"Kept apart: {count_of(renumbered, 'event')} with the event_id of a different event. "
            "Their ids end in ~2, ~3 and so on."
        )
    if outside := status.plan.days_out_of_range:
        yield (
            f"Stored but not built, being in the future or before pipeline.first_day "
            f"({status.home.config.pipeline.first_day}): {list_days(outside)}"
        )


def held_back_lines(status: Status) -> Iterator[str]:
    held = status.files("held back")
    for entry in held[:_MAX_LISTED]:
        yield f"Held back by the gate: {entry.source}: {entry.reason}"
    if held:
        yield (
            f"  Nothing new was stored from {count_of(len(held), 'file')}. See netlift sql "
            '"from rejects"; fix or remove the file, then run netlift run.'
        )


def pending_lines(status: Status, keep: Callable[[date], bool] = bool) -> Iterator[str]:
    pending = [each for each in status.pending if keep(each.day)]
    groups: dict[tuple[bool, str, str], list[date]] = defaultdict(list)
    for day in pending:
        groups[day.is_blocked, day.stage, day.reason].append(day.day)
    for (is_blocked, stage, reason), days in groups.items():
        yield f"{'Blocked' if is_blocked else 'Stale'} at {stage}: {list_days(days)}: {reason}"
    if any(day.is_blocked and day.stage == "events" for day in pending):
        yield "  If the privacy settings became stricter, netlift redact applies them to history."
    if any(day.is_blocked for day in pending):
        yield "  A blocked day keeps its last good tables. Fix the cause, then run netlift run."
    elif pending:
        yield "  To build them, run netlift run."
