"""Builds a daily asset's days, and records each under its own partition with its own check.

A Dagster run costs more than a small day, so one run builds many: besides the partitions that it
was launched for, its own, the further days that its `DaySelection` covers.
"""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Any

import dagster as dg

from assets.shared import event_log
from assets.shared.resources import DaySelection, HomeFolder
from assets.shared.results import Events, gate_description, gate_result
from assets.shared.specs import GATE, asset_key, asset_version, daily_partitions, pipeline_version
from netlift.core.errors import NetliftError
from netlift.stages.plan import Plan
from netlift.stages.registry import STAGES
from netlift.stages.runner import build_days
from netlift.warehouse.damage import sanitized_errors
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import published_rows
from netlift.warehouse.staged_write import StageResult
from quality_checks.gate import audit

# More metadata, as of a day.
Preview = Callable[[Home, date], dict[str, Any]]


def misreported_days(instance: dg.DagsterInstance, plan: Plan, name: str) -> set[date]:
    """The days that are up to date, but which Dagster shows as missing, unsynced or failed."""
    key, version = asset_key(name), asset_version(name, plan.config, plan.versions)
    recorded = event_log.recorded_versions(instance, key)
    days = {d for d in (*plan.days, *recorded) if recorded.get(d) != _of_days(version, plan, d)}
    days |= event_log.failed_days(instance, key, daily_partitions(plan.config))
    return {day for day in days if plan.is_in_range(day) and plan.is_current(name, day)}


def _of_days(version: str, plan: Plan, *days: date) -> str:
    """The data version. It differs for days with no sitting, so that an erased day shows."""
    return version if any(day in plan.manifest.days for day in days) else f"{version}-empty"


def materialize_days(
    context: dg.AssetExecutionContext,
    warehouse: HomeFolder,
    selection: DaySelection,
    preview: Preview = lambda _home, _day: {},
) -> Events:
    """Builds the run's own partitions and the selected further days. Fails if any day does."""
    home, name = warehouse.open(), context.asset_key.path[-1]
    if selection.pipeline_version not in (None, pipeline_version(home.config)):
        raise NetliftError("this worker's netlift, netlift.toml or classifier is not the cluster's")
    own = [date.fromisoformat(key) for key in context.partition_keys]
    plan = Plan(home)
    version = asset_version(name, home.config, plan.versions)
    results = _build(context, home, plan, own, selection)

    def tags(*days: date) -> dict[str, str]:
        inputs = context.assets_def.dependency_keys
        return event_log.version_tags(version, _of_days(version, plan, *days), inputs)

    # The step's output lets later steps run. It marks all of the run's own partitions as built.
    has_output = not any(results[day].failures for day in own)
    for day, result in results.items():
        if result.failures:
            yield dg.AssetObservation(
                context.asset_key, None, {"failure": gate_description(result)}, str(day)
            )
            continue
        metadata = {"dagster/partition_row_count": result.rows, **result.counts}
        with sanitized_errors():
            metadata |= preview(home, day)
        if has_output and day in own:
            context.add_asset_metadata(metadata, partition_key=str(day))
        else:
            yield dg.AssetMaterialization(context.asset_key, None, metadata, str(day), tags(day))
    if has_output:
        yield dg.MaterializeResult(tags=tags(*own))
    else:
        # Later steps are skipped, and would leave the further days green that they had to build.
        after = Plan(home)
        for later in STAGES:
            behind = (day for day in results if day not in own and after.waits_for(later, day))
            event_log.log_planned(context, asset_key(later), behind)

    yield gate_result(_combined({day: results[day] for day in own}))
    # Dagster files that result under a partition only if the run has just one.
    yield from _day_checks(context, {day: r for day, r in results.items() if [day] != own})
    if failures := _combined(results).failures:
        raise dg.Failure("\n".join(failures), allow_retries=False)


def _build(
    context: dg.AssetExecutionContext,
    home: Home,
    plan: Plan,
    own: Sequence[date],
    selection: DaySelection,
) -> dict[date, StageResult]:
    """The result of each day to record, in order. Some were up to date already."""
    name = context.asset_key.path[-1]
    is_reexecution = context.run.parent_run_id is not None
    stale = plan.stale_days(name, with_blocked=selection.retry_blocked or is_reexecution)
    further = {*filter(selection.covers, plan.days if selection.rebuild else stale)} - {*own}
    misreported = filter(selection.covers, misreported_days(context.instance, plan, name))
    # A day that waits for a failed stage is planned too, so that it does not stay green.
    event_log.log_planned(context, context.asset_key, sorted(further))
    days = [day for day in own if selection.rebuild or not plan.is_current(name, day)]
    days += [day for day in further if not plan.waits_for(name, day)]
    with sanitized_errors():
        built = dict(build_days(home, plan, STAGES[name], sorted(days), audit))
    return {
        day: built.get(day) or StageResult(rows=published_rows(home.store, name, day))
        for day in sorted({*own, *built, *misreported})
    }


def _combined(results: Mapping[date, StageResult]) -> StageResult:
    failures = [f"{day}: {why}" for day, result in results.items() for why in result.failures]
    return StageResult(failures, sum(result.rows for result in results.values()))


def _day_checks(context: dg.AssetExecutionContext, results: Mapping[date, StageResult]) -> Events:
    targets = event_log.check_targets(context.instance, context.asset_key, results)
    # Failures come last, since the UI leads with the latest evaluation.
    for day, result in sorted(results.items(), key=lambda item: bool(item[1].failures)):
        yield dg.AssetCheckEvaluation(
            context.asset_key,
            GATE,
            passed=not result.failures,
            description=gate_description(result),
            partition=str(day),
            target_materialization_data=targets.get(day),
        )
