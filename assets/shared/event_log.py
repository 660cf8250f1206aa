"""Dagster's record of each day. All that assets need beyond its public API is here.

Dagster launches a run for one partition or for an unbroken range, known in advance. A netlift
run finds its days after reading the logs, and they are seldom adjacent. So it writes the events
that Dagster would have written for them.
"""

from collections.abc import Collection, Iterable
from datetime import date

import dagster as dg
from dagster._core.definitions.asset_checks.asset_check_evaluation import (
    AssetCheckEvaluationTargetMaterializationData as CheckTarget,
)
from dagster._core.events import AssetMaterializationPlannedData
from dagster._core.storage.partition_status_cache import get_and_update_asset_status_cache_value

from assets.shared.results import UNVERSIONED

_DATA_VERSION = "dagster/data_version"


def log_planned(context: dg.AssetExecutionContext, key: dg.AssetKey, days: Iterable[date]) -> None:
    """Show the days as in progress. Those not materialized when the run fails show as failed."""
    for day in days:
        planned = AssetMaterializationPlannedData(key, partition=str(day))
        event = dg.DagsterEvent.build_asset_materialization_planned_event(
            context.job_name, key.to_python_identifier(), planned
        )
        context.instance.report_dagster_event(event, context.run.run_id, "DEBUG")


def version_tags(version: str, data_version: str, inputs: Iterable[dg.AssetKey]) -> dict[str, str]:
    """Tags that keep a day synced for as long as its asset's code version is `version`.

    They point at no input event, since Dagster would then take a backfill of one day for a
    change to every window over it. The planner, not Dagster, follows changes of data.
    """
    tags = {"dagster/code_version": version, _DATA_VERSION: data_version}
    for key in inputs:
        tags[f"dagster/input_data_version/{key.to_user_string()}"] = UNVERSIONED.value
        tags[f"dagster/input_event_pointer/{key.to_user_string()}"] = "NULL"
    return tags


def recorded_versions(instance: dg.DagsterInstance, key: dg.AssetKey) -> dict[date, str]:
    """The version on each day's latest materialization."""
    tags = instance.event_log_storage.get_latest_tags_by_partition(
        key, dg.DagsterEventType.ASSET_MATERIALIZATION, [_DATA_VERSION]
    )
    return {date.fromisoformat(day): found[_DATA_VERSION] for day, found in tags.items()}


def failed_days(
    instance: dg.DagsterInstance, key: dg.AssetKey, days: dg.DailyPartitionsDefinition
) -> set[date]:
    # The public get_status_by_partition tests every day since 2023, which takes far longer.
    status = get_and_update_asset_status_cache_value(instance, key, days)
    failed = status.deserialize_failed_partition_subsets(days) if status else days.empty_subset()
    return set(map(date.fromisoformat, failed.get_partition_keys()))


def check_targets(
    instance: dg.DagsterInstance, key: dg.AssetKey, days: Collection[date]
) -> dict[date, CheckTarget]:
    """Each day's latest materialization. The UI shows a check only if it points at that."""
    targets: dict[date, CheckTarget] = {}
    while missing := [str(day) for day in days if day not in targets]:
        wanted = dg.AssetRecordsFilter(key, asset_partitions=missing)
        records = instance.fetch_materializations(wanted, limit=len(missing)).records
        if not records:
            break
        for record in reversed(records):
            targets[date.fromisoformat(record.partition_key or "")] = CheckTarget(
                storage_id=record.storage_id, run_id=record.run_id, timestamp=record.timestamp
            )
    return targets
