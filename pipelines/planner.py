"""Decides which runs to launch, for the command line, the schedule and the sensors."""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime
from itertools import accumulate
from typing import Any

import dagster as dg

from assets.shared.days import misreported_days
from assets.shared.resources import DaySelection
from assets.shared.specs import asset_key, pipeline_version
from netlift.core.fingerprints import digest
from netlift.intake.ingest import is_index_due
from netlift.intake.part_files import stored_part_files
from netlift.intake.revision import pending_revision
from netlift.stages.plan import Plan
from netlift.stages.registry import STAGES
from netlift.warehouse.home import Home
from pipelines import jobs

SCHEDULE = "daily"

Period = tuple[date, date]
Batch = list[dg.RunRequest]

_ONE_PHASE = {jobs.BUILD_DAYS.name: list(STAGES)}
_CLUSTER_PHASES = {
    jobs.WORKER_DAYS.name: jobs.DAY_STAGES,
    jobs.WORKER_WINDOWS.name: jobs.WINDOW_STAGES,
}


def plan_runs(
    home: Home,
    instance: dg.DagsterInstance,
    *,
    read_logs: bool = False,
    build_days: bool = True,
    retry_blocked: bool = False,
    backfill: Period | None = None,
    partition: date | None = None,
) -> Iterator[Batch]:
    """Yields batches of runs, until the warehouse is up to date or nothing more can be done.

    A batch's runs may go side by side. Ask for the next batch when they have ended: the command
    line takes them all, a schedule or sensor the first. A `run_key` stands for the work to do.
    A run that reads logs and then builds days is launched for `partition`, by default today.
    """
    config, is_cluster = home.config, bool(home.config.cluster.workers)
    if read_logs and build_days and not is_cluster:
        own = max(partition or datetime.now(UTC).date(), config.pipeline.first_day)
        selection = DaySelection(first_day=str(config.pipeline.first_day), rebuild=False)
        yield [_request(jobs.DAILY.name, own, selection)]
    elif read_logs:
        yield [dg.RunRequest(job_name=jobs.INTAKE.name)]
    period = _with_stale_history(home, *backfill) if backfill else None
    done: list[Batch] = []

    def in_order_of_need() -> Iterator[Batch]:
        if is_index_due(home):
            key = digest(stored_part_files(home), pending_revision(home))
            yield [dg.RunRequest(key, job_name=jobs.INTAKE.name)]
        if not build_days:
            return
        plan = Plan(home)
        for job, stages in (_CLUSTER_PHASES if is_cluster else _ONE_PHASE).items():
            last = next((batch for batch in reversed(done) if batch[0].job_name == job), None)
            # A run stops where its own partition fails, so a backfill goes on from another.
            rebuild = bool(backfill) and (not last or _has_stopped(last, plan))
            # A blocked day would only fail again, so it is tried once a command or schedule tick.
            retry = (retry_blocked and not last) or (is_cluster and _is_new_tick(instance, job))
            days = plan.days if rebuild else _due_days(instance, plan, stages, retry)
            days = [day for day in days if not period or period[0] <= day <= period[1]]
            yield _day_runs(job, days, period, plan, rebuild=rebuild, retry_blocked=retry)
        if run := _run_without_report(instance):
            yield [dg.RunRequest(f"report after {run}", job_name=jobs.WRITE_REPORT.name)]

    # Work that a run has left just as it was is not asked for again.
    while batch := next((each for each in in_order_of_need() if each and each not in done), []):
        if batch[0].job_name == jobs.INTAKE.name:
            # A damaged index stopped the runs before this one, which may now be tried again.
            done[:] = [each for each in done if each[0].job_name == jobs.INTAKE.name]
        done.append(batch)
        yield batch


def _day_runs(
    job: str, days: list[date], period: Period | None, plan: Plan, **options: Any
) -> Batch:
    config = plan.config
    state = [(d, plan.expected(s, d), plan.is_current(s, d)) for d in days for s in STAGES]
    batch = []
    for part in _split(days, plan, config.cluster.workers):
        if config.cluster.workers:
            options |= {"last_day": str(part[-1]), "pipeline_version": pipeline_version(config)}
        elif period:
            options |= {"last_day": str(period[1])}
        # With no last day, the run also builds the later windows that these days make stale.
        selection = DaySelection(first_day=str(part[0]), **options)
        own = max(part, key=lambda day: (not plan.is_blocked(day), day))
        batch.append(_request(job, own, selection, digest(job, own, options, state)))
    return batch


def _with_stale_history(home: Home, first: date, last: date) -> Period:
    """The period, begun earlier where its windows reach back to stale days."""
    for earlier in reversed(Plan(home).pending()):
        if 0 < (first - earlier.day).days < home.config.pipeline.window_days:
            first = earlier.day
    return first, last


def _due_days(
    instance: dg.DagsterInstance, plan: Plan, stages: Sequence[str], retry: bool
) -> list[date]:
    days: set[date] = set()
    for name in stages:
        stale = plan.stale_days(name, with_blocked=retry)
        days.update(day for day in stale if not plan.waits_for(name, day))
        days.update(misreported_days(instance, plan, name))
    return sorted(days)


def _split(days: Sequence[date], plan: Plan, workers: int) -> list[list[date]]:
    """Days for each worker, with about as many events. Adjacent days read the same files."""
    sizes = [plan.manifest.days[day].events if day in plan.manifest.days else 1 for day in days]
    total = sum(sizes)
    parts: dict[int, list[date]] = {}
    for day, size, end in zip(days, sizes, accumulate(sizes), strict=True):
        parts.setdefault(int((end - size / 2) / total * workers), []).append(day)
    return list(parts.values())


def _has_stopped(batch: Batch, plan: Plan) -> bool:
    return any(plan.is_blocked(date.fromisoformat(run.partition_key or "")) for run in batch)


def _request(job: str, own: date, selection: DaySelection, key: str | None = None) -> dg.RunRequest:
    run_config = dg.RunConfig(resources={"selection": selection})
    return dg.RunRequest(key, run_config, job_name=job, partition_key=str(own))


def _is_new_tick(instance: dg.DagsterInstance, job: str) -> bool:
    """Whether the schedule has launched a run since the job last ran."""
    scheduled = _latest_run(instance, tags={"dagster/schedule_name": SCHEDULE})
    return scheduled > _latest_run(instance, job_name=job)


def _run_without_report(instance: dg.DagsterInstance) -> int | None:
    """The latest run that builds days, if neither it nor a later one wrote the report."""
    builders = (jobs.DAILY.name, *_ONE_PHASE, *_CLUSTER_PHASES)
    built = max(_latest_run(instance, job_name=job) for job in builders)
    report = instance.get_latest_materialization_event(asset_key("report"))
    reported = _latest_run(instance, run_ids=[report.run_id]) if report else 0
    return built if built > reported else None


def _latest_run(instance: dg.DagsterInstance, **filters: Any) -> int:
    """The serial number of the newest such run; 0 if there is none."""
    records = instance.get_run_records(dg.RunsFilter(**filters), limit=1)
    return records[0].storage_id if records else 0
