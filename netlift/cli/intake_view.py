"""Tells what was read and left out, and what holds a file or a day up."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date

from netlift.core.formatting import count_of, list_days
from netlift.intake.summary import IntakeSummary, files_in_state, files_with_lost_part_files
from netlift.stages.plan import PendingDay, Plan
from netlift.warehouse.home import Home

_MOST_LISTED = 10


def _breakdown(counts: Counter[str], form: str = "{count:,} {name}") -> str:
    parts = [form.format(count=count, name=name) for name, count in counts.most_common(4) if count]
    return f" ({', '.join(parts)}{', ...' if len(+counts) > 4 else ''})" if parts else ""


def intake_lines(summary: IntakeSummary) -> Iterator[str]:
    """The totals of the whole warehouse."""
    manifest, stored = summary.manifest, summary.files("stored")
    formats = Counter(reading.format or "empty" for reading in stored)
    records = count_of(sum(reading.records for reading in stored), "record")
    yield f"Read      {records} in {count_of(len(stored), 'file')}{_breakdown(formats)}"
    days = sorted(manifest.days)
    span = f", {days[0]} to {days[-1]}" if days else ""
    yield (
        f"Kept      {count_of(manifest.total('events'), 'event')} in "
        f"{count_of(manifest.total('sessions'), 'session')} on {count_of(len(days), 'day')}{span}"
    )
    yield f"Dropped   {count_of(summary.duplicates, 'duplicate')}"
    yield f"Redacted  {count_of(summary.masked.total(), 'value')}{_breakdown(summary.masked)}"
    rejected = summary.rejected
    hint = '; see netlift sql "from rejects"' if rejected else ""
    reasons = _breakdown(rejected, "{name}: {count:,}")
    yield f"Rejected  {count_of(rejected.total(), 'record')}{reasons}{hint}"
    if unrelated := summary.files("not a log"):
        yield f"Skipped   {count_of(len(unrelated), 'file')} with no agent log"
    if undated := manifest.total("undated_events"):
        yield f"Undated   {count_of(undated, 'event')}, dated by when netlift first saw them"


def warning_lines(home: Home, summary: IntakeSummary, plan: Plan) -> Iterator[str]:
    unreadable = files_in_state(home, "unreadable")
    for reading in unreadable[:_MOST_LISTED]:
        yield f"Could not read {reading.source}: {reading.reason}"
    if len(unreadable) > _MOST_LISTED:
        yield f"Could not read {count_of(len(unreadable) - _MOST_LISTED, 'more file')}."
    if lost := files_with_lost_part_files(home, summary):
        yield (
            f"Stored events of {count_of(lost, 'file')} are missing from "
            "warehouse/desensitized_events. Restore them from a backup, or run netlift run while "
            "the files exist."
        )
    if namesakes := summary.manifest.total("id_collisions"):
        yield (
            f"{count_of(namesakes, 'session')} had the id of another source's or user's session, "
            "and were kept apart. If sources continue each other, give them one --namespace."
        )
    if outside := plan.days_out_of_range:
        yield (
            f"Stored but not built, being in the future or before pipeline.first_day "
            f"({home.config.pipeline.first_day}): {list_days(outside)}"
        )


def held_back_lines(home: Home) -> Iterator[str]:
    held = files_in_state(home, "held back")
    for reading in held[:_MOST_LISTED]:
        yield f"Held back by the gate: {reading.source}: {reading.reason}"
    if held:
        yield (
            f"  Nothing new was stored from {count_of(len(held), 'file')}. See netlift sql "
            '"from rejects"; mend or remove the file, then run netlift run.'
        )


def pending_lines(pending: list[PendingDay]) -> Iterator[str]:
    groups: dict[tuple[bool, str, str], list[date]] = defaultdict(list)
    for day in pending:
        groups[day.is_blocked, day.stage, day.reason].append(day.day)
    for (is_blocked, stage, reason), days in groups.items():
        yield f"{'Blocked' if is_blocked else 'Stale'} at {stage}: {list_days(days)}: {reason}"
    if any("surviving secrets" in day.reason for day in pending):
        yield "  If the privacy settings became stricter, netlift redact applies them to history."
    if any(day.is_blocked for day in pending):
        yield "  A blocked day keeps its last good tables. Mend the cause, then run netlift run."
    elif pending:
        yield "  To build them, run netlift run."
