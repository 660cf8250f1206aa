"""Write, audit, publish, for the days of one stage. A day that fails holds up no other."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from functools import cache, partial
from itertools import groupby
from pathlib import Path

from netlift.core.batching import batches_up_to
from netlift.core.errors import NetliftError
from netlift.core.progress import progress
from netlift.intake.manifest import INDEX_FOLDER, invalidate_index, is_index_current
from netlift.stages.day_write import DayWrite
from netlift.stages.plan import Plan
from netlift.stages.registry import STAGES
from netlift.stages.stage import DayContext, Prepared, SharedPass, Stage
from netlift.stages.stored_days import StoredTable, publish_days
from netlift.warehouse.damage import DamagedFile, sanitized_errors
from netlift.warehouse.full_disk import DiskFull
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import Block, block_key, partition_key
from netlift.warehouse.staged_write import Audit, StagedWrite, StageResult

# Days are audited together, since a suite's fixed cost exceeds that of a small day.
_BATCH_ROWS = 500_000
# Days share a pass up to so many events in all, which is less than a chunk of a large day.
_PASS_EVENTS = 50_000


def build_days(
    home: Home, plan: Plan, stage: Stage, days: Sequence[date], audit: Audit
) -> Iterator[tuple[date, StageResult]]:
    contexts = {
        day: DayContext(stage, home, plan.manifest, day, plan.window(stage, day))
        for day in days
        if plan.expected(stage.name, day) and not plan.waits_for(stage.name, day)
    }
    tables = cache(partial(StoredTable, home.store))
    for context in contexts.values():
        context.tables = tables
    prepared = _prepare(home, stage, list(contexts.values()))
    _share_passes(plan, stage, contexts.values(), prepared)
    with home.staging() as folder, progress(stage.name, len(days)) as advance:
        staged: dict[date, StagedWrite] = {}
        for day in days:
            if day in contexts:
                result = _stage_day(home, plan, stage, contexts[day], folder, prepared.get(day))
            else:
                result = _skip_day(home, plan, stage, day)
            if isinstance(result, StageResult):
                yield day, result
            else:
                staged[day] = result
            if sum(output.rows_out for output in staged.values()) >= _BATCH_ROWS:
                yield from _audit_and_publish(home, plan, stage, staged, audit)
                staged = {}
            advance(1)
        yield from _audit_and_publish(home, plan, stage, staged, audit)


def _prepare(home: Home, stage: Stage, contexts: Sequence[DayContext]) -> Mapping[date, Prepared]:
    if not contexts:
        return {}
    try:
        with sanitized_errors():
            return stage.prepare(home, contexts)
    except (NetliftError, OSError) as error:
        return dict.fromkeys((context.day for context in contexts), error)


def _share_passes(
    plan: Plan, stage: Stage, contexts: Iterable[DayContext], prepared: Mapping[date, Prepared]
) -> None:
    """Gives one pass to each run of days that are small together, and were prepared as one."""

    def rows_read(context: DayContext) -> int:
        indexed = plan.manifest.days[context.day]
        return indexed.events if stage.upstream else indexed.copies

    for _, alike in groupby(contexts, lambda context: id(prepared.get(context.day))):
        for batch in batches_up_to(_PASS_EVENTS, alike, rows_read):
            shared = SharedPass(batch) if len(batch) > 1 else None
            for context in batch:
                context.shared_pass = shared


def _skip_day(home: Home, plan: Plan, stage: Stage, day: date) -> StageResult:
    """Says why a day cannot be built, or clears one that should hold no rows."""
    if plan.expected(stage.name, day):
        upstream = plan.waits_for(stage.name, day)
        return StageResult([f"{upstream} is blocked or out of date for {day}"])
    if day in plan.days and not is_index_current(home, plan.manifest):
        return StageResult(["session_index is out of date"])
    home.store.delete(partition_key(stage.name, day))
    home.store.delete(block_key(stage.name, day))
    return StageResult()


def _stage_day(
    home: Home, plan: Plan, stage: Stage, context: DayContext, folder: Path, prepared: Prepared
) -> StagedWrite | StageResult:
    day = context.day
    fingerprint = plan.expected(stage.name, day) or ""
    output = DayWrite(stage.table(home.config), folder, home.config.privacy)
    try:
        with sanitized_errors():
            if isinstance(prepared, Exception):
                raise prepared
            context.prepared = prepared
            stage.build(context, output)
            output.finish(fingerprint)
    except DiskFull:
        raise  # No fault of this day's, so it is not blocked.
    except (NetliftError, OSError) as error:
        if isinstance(error, DamagedFile) and _discard_if_derived(home, error.key):
            return StageResult([f"{error.key} was damaged, and will be built again"])
        home.write_record(block_key(stage.name, day), Block(fingerprint, [str(error)]))
        return StageResult([str(error)])
    return output


def _discard_if_derived(home: Home, key: str) -> bool:
    """Makes a damaged file stale, if it can be built again, and returns whether it can."""
    if key.startswith(INDEX_FOLDER):
        invalidate_index(home)
    elif Path(key).parent.name in STAGES:
        home.store.delete(key)
    else:
        return False
    return True


def _audit_and_publish(
    home: Home, plan: Plan, stage: Stage, staged: dict[date, StagedWrite], audit: Audit
) -> Iterator[tuple[date, StageResult]]:
    verdicts = dict(zip(staged, audit(list(staged.values())), strict=True))
    passed = {day: output.files[0] for day, output in staged.items() if not verdicts[day]}
    publish_days(home.store, stage.name, passed)
    for day, output in staged.items():
        if failures := verdicts[day]:
            block = Block(plan.expected(stage.name, day) or "", failures)
            home.write_record(block_key(stage.name, day), block)
        else:
            home.store.delete(block_key(stage.name, day))
        dropped = {f"dropped as {reason}": count for reason, count in output.dropped.items()}
        yield day, StageResult(failures, output.rows_out, dropped)
