"""A day-partitioned stage as an asset.

A run builds the partitions that it was launched for. With the tag `netlift/days` it also
builds further days, which need not be adjacent, since a Dagster run for each day would cost
more than the work. Each is recorded under its own partition, with its own check.
"""

from collections.abc import Callable, Iterator, Sequence
from datetime import date
from typing import Any

import dagster as dg
from dagster._core.definitions.asset_checks.asset_check_evaluation import (
    AssetCheckEvaluationTargetMaterializationData as CheckTarget,
)

from assets.common import (
    GATE,
    Warehouse,
    asset_key,
    gate_description,
    outcome_metadata,
    table_asset,
)
from netlift.core.errors import NetliftError
from netlift.core.fingerprints import digest
from netlift.settings.config import Config
from netlift.stages.plan import Plan
from netlift.stages.registry import STAGES
from netlift.stages.runner import build_days
from netlift.stages.stage import Stage
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import published_rows
from netlift.warehouse.staged_write import StageResult
from quality_checks.gate import audit

# "stale" for every stale day, "FIRST..LAST" to rebuild a period, or "stale FIRST..LAST".
DAYS_TAG = "netlift/days"
STALE = "stale"
# What the machine that launched the run would build with.
VERSION_TAG = "netlift/version"

Preview = Callable[[Home, date], dict[str, Any]]


def daily_partitions(config: Config) -> dg.DailyPartitionsDefinition:
    # The offset makes today a partition.
    return dg.DailyPartitionsDefinition(start_date=str(config.pipeline.first_day), end_offset=1)


def pipeline_version(config: Config) -> str:
    return digest([stage.version(config) for stage in STAGES.values()], config.pipeline)


def daily_asset(
    name: str, config: Config, group: str, preview: Preview | None = None
) -> dg.AssetsDefinition:
    stage = STAGES[name]
    version = stage.version(config)

    @table_asset(
        stage.table(config),
        group,
        stage.sql,
        days=daily_partitions(config),
        deps=_dependencies(stage, config),
        code_version=version,
    )
    def materialize(
        context: dg.AssetExecutionContext, warehouse: dg.ResourceParam[Warehouse]
    ) -> Iterator[Any]:
        yield from _materialize(context, warehouse.open(), stage, version, preview)

    return materialize


def _dependencies(stage: Stage, config: Config) -> list[dg.AssetDep]:
    window = dg.TimeWindowPartitionMapping(
        start_offset=1 - stage.window_days(config), allow_nonexistent_upstream_partitions=True
    )
    return [
        dg.AssetDep(
            asset_key(name), partition_mapping=window if name == stage.window_over else None
        )
        for name in stage.upstream or ("session_index", "desensitized_events")
    ]


def _materialize(
    context: dg.AssetExecutionContext,
    home: Home,
    stage: Stage,
    version: str,
    preview: Preview | None,
) -> Iterator[Any]:
    if context.run.tags.get(VERSION_TAG) not in (None, pipeline_version(home.config)):
        raise NetliftError("this worker's netlift, netlift.toml or classifier is not the cluster's")
    plan = Plan(home)
    own = [date.fromisoformat(key) for key in context.partition_keys]
    days = _days_to_build(plan, stage, own, context.run.tags.get(DAYS_TAG))
    built = dict(build_days(home, plan, stage, days, audit))
    outcomes = {
        day: built.get(day) or StageResult(rows=published_rows(home.store, stage.name, day))
        for day in sorted({*own, *days})
    }
    metadata = {
        day: outcome_metadata(outcome) | (preview(home, day) if preview and outcome.rows else {})
        for day, outcome in outcomes.items()
        if not outcome.failures
    }
    failures = [f"{day}: {why}" for day in own for why in outcomes[day].failures]
    # Dagster's own output marks all of the run's partitions, so it is given only if all passed.
    by_output = [] if failures else own
    for day in metadata:
        if day in by_output:
            context.add_asset_metadata(metadata[day], partition_key=str(day))
        else:
            tags = {"dagster/code_version": version}
            yield dg.AssetMaterialization(
                context.asset_key, metadata=metadata[day], partition=str(day), tags=tags
            )
    if by_output:
        yield dg.MaterializeResult()
    yield from _checks(context, outcomes, own)
    if failures:
        raise dg.Failure("\n".join(failures), allow_retries=False)


def _days_to_build(plan: Plan, stage: Stage, own: Sequence[date], tag: str | None) -> list[date]:
    if tag is None:
        return list(own)
    days = sorted({*own, *(day for day in plan.days if not plan.waits_for(stage.name, day))})
    if tag.startswith(STALE):
        days = [day for day in days if not plan.is_current(stage.name, day)]
    if tag == STALE:
        return days
    first, last = map(date.fromisoformat, tag.removeprefix(STALE).strip().split(".."))
    return [day for day in days if day in own or first <= day <= last]


def _checks(
    context: dg.AssetExecutionContext, outcomes: dict[date, StageResult], own: Sequence[date]
) -> Iterator[dg.AssetCheckResult | dg.AssetCheckEvaluation]:
    for day, outcome in outcomes.items():
        # A failure on a further day must not stop the run; the planner holds that day back.
        if outcome.was_audited and (len(own) > 1 or day not in own):
            yield dg.AssetCheckEvaluation(
                context.asset_key,
                GATE,
                passed=not outcome.failures,
                description=gate_description(outcome),
                partition=str(day),
                blocking=False,
                target_materialization_data=_latest_materialization(context, day),
            )
    failed = [outcomes[day] for day in own if outcomes[day].failures]
    summary = failed[0] if failed else StageResult(rows=sum(outcomes[day].rows for day in own))
    yield dg.AssetCheckResult(passed=not failed, description=gate_description(summary))


def _latest_materialization(context: dg.AssetExecutionContext, day: date) -> CheckTarget | None:
    """The UI shows a day's check only if it points at that day's latest materialization."""
    of_day = dg.AssetRecordsFilter(context.asset_key, asset_partitions=[str(day)])
    for record in context.instance.fetch_materializations(of_day, limit=1).records:
        return CheckTarget(
            storage_id=record.storage_id, run_id=record.run_id, timestamp=record.timestamp
        )
    return None
