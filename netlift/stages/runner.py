"""Write, audit, publish, for the days of one stage. A day that fails holds up no other."""

from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path

from netlift.errors import NetliftError
from netlift.intake.manifest import INDEX_FOLDER, invalidate_index, is_index_current
from netlift.progress import progress
from netlift.stages.plan import Plan
from netlift.stages.registry import STAGES
from netlift.stages.stage import DayWork, Stage
from netlift.warehouse.damage import DamagedFile, withholding_data
from netlift.warehouse.draft import Audit, Draft, Outcome
from netlift.warehouse.footers import FINGERPRINT_NOTE
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import Block, block_key, partition_key

# Days are audited together, since a suite's fixed cost exceeds that of a small day.
_BATCH_ROWS = 500_000


def build_days(
    home: Home, plan: Plan, stage: Stage, days: Sequence[date], audit: Audit
) -> Iterator[tuple[date, Outcome]]:
    with home.staging() as folder, progress(stage.name, len(days)) as advance:
        drafts: dict[date, Draft] = {}
        for day in days:
            result = _draft_day(home, plan, stage, day, folder)
            if isinstance(result, Outcome):
                yield day, result
            else:
                drafts[day] = result
            if sum(draft.rows_out for draft in drafts.values()) >= _BATCH_ROWS:
                yield from _audit_and_publish(home, plan, stage, drafts, audit)
                drafts = {}
            advance(1)
        yield from _audit_and_publish(home, plan, stage, drafts, audit)


def _draft_day(home: Home, plan: Plan, stage: Stage, day: date, folder: Path) -> Draft | Outcome:
    fingerprint = plan.expected(stage.name, day)
    if fingerprint is None:
        if day in plan.days and not is_index_current(home, plan.manifest):
            return Outcome(["session_index is out of date"], was_audited=False)
        home.store.delete(partition_key(stage.name, day))
        home.store.delete(block_key(stage.name, day))
        return Outcome()
    if upstream := plan.waits_for(stage.name, day):
        return Outcome([f"{upstream} is blocked or out of date for {day}"], was_audited=False)
    draft = Draft(stage.table(home.config), folder, home.config.privacy)
    try:
        with withholding_data():
            stage.build(DayWork(home, plan.manifest, day, plan.window(stage, day)), draft)
            if not draft.files:
                draft.write(draft.table.empty())
            draft.end_file({FINGERPRINT_NOTE: fingerprint})
    except (NetliftError, OSError) as error:
        failures = [_explain(home, error)]
        home.write_record(block_key(stage.name, day), Block(fingerprint, failures))
        return Outcome(failures, was_audited=False)
    return draft


def _explain(home: Home, error: BaseException) -> str:
    """A damaged file that can be built again is made stale."""
    if not isinstance(error, DamagedFile):
        return str(error)
    if error.key.startswith(INDEX_FOLDER):
        invalidate_index(home)
    elif Path(error.key).parent.name in STAGES:
        home.store.delete(error.key)
    else:
        return str(error)
    return f"{error.key} was damaged, and will be built again"


def _audit_and_publish(
    home: Home, plan: Plan, stage: Stage, drafts: dict[date, Draft], audit: Audit
) -> Iterator[tuple[date, Outcome]]:
    verdicts = audit(list(drafts.values())) if drafts else []
    for (day, draft), failures in zip(drafts.items(), verdicts, strict=True):
        if failures:
            block = Block(plan.expected(stage.name, day) or "", failures)
            home.write_record(block_key(stage.name, day), block)
        else:
            home.store.publish(draft.files[0], partition_key(stage.name, day))
            home.store.delete(block_key(stage.name, day))
        dropped = {f"dropped as {reason}": count for reason, count in draft.dropped.items()}
        yield day, Outcome(failures, draft.rows_out, dropped)
