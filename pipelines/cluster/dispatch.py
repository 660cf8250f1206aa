"""Hands shares to the workers and waits for them, for the command line. It needs no daemon."""

import time
from collections.abc import Sequence
from datetime import date

import dagster as dg
from dagster._core.definitions.reconstruct import ReconstructableRepository
from dagster._core.launcher import LaunchRunContext

from netlift.core.errors import NetliftError
from netlift.core.progress import progress
from netlift.stages.plan import Plan
from netlift.warehouse.home import Home
from pipelines.assembly import build_definitions
from pipelines.cluster.heartbeat import Broker
from pipelines.cluster.shares import CLOSING, PHASES, Phase, Share, split
from pipelines.failures import is_recorded
from pipelines.instance import open_instance

_ATTEMPTS = 3
_SECONDS_BETWEEN_LOOKS = 0.5
_CODE = ReconstructableRepository.for_module("pipelines.definitions", "defs")


def build_on_workers(home: Home, period: tuple[date, date] | None = None) -> None:
    """Every stale day; or every day of a period, stale or not."""
    with open_instance(home) as instance:
        dispatcher = _Dispatcher(home, instance)
        for phase in PHASES:
            dispatcher.build(phase, period)
        dispatcher.run("Writing the report", [CLOSING])


class _Dispatcher:
    def __init__(self, home: Home, instance: dg.DagsterInstance) -> None:
        self._home, self._instance = home, instance
        self._broker = Broker(home.config.storage.lease_seconds)
        self._definitions = build_definitions(home)
        self._worker_seen_at = time.monotonic()

    def build(self, phase: Phase, period: tuple[date, date] | None) -> None:
        """A run ends where its own partition fails. Go on while that gets anywhere."""
        first, last = period or (date.min, date.max)
        seen: list[object] = []
        while True:
            plan = Plan(self._home)
            is_forced = bool(period) and not seen
            due = phase.stale_days(plan, with_blocked=not seen)
            days = [
                d for d in (phase.possible_days(plan) if is_forced else due) if first <= d <= last
            ]
            state = days, plan.pending()
            if not days or state in seen:
                return
            seen.append(state)
            shares = split(phase, plan, days, self._home.config, is_forced=is_forced)
            self.run(phase.description, shares)

    def run(self, title: str, shares: Sequence[Share]) -> None:
        running = {self._launch(share): (share, 1) for share in shares}
        with progress(title, len(shares)) as advance:
            while running:
                run = self._next_to_end(list(running))
                share, attempts = running.pop(run.run_id)
                trouble = self._trouble(run)
                if trouble is None:
                    advance(1)
                elif attempts < _ATTEMPTS:
                    running[self._launch(share)] = share, attempts + 1
                else:
                    raise NetliftError(f"{share.job_name} failed {attempts} times: {trouble}")

    def _launch(self, share: Share) -> str:
        partition = {"dagster/partition": share.partition_key} if share.partition_key else {}
        run = self._instance.create_run_for_job(
            self._definitions.resolve_job_def(share.job_name),
            tags=share.tags | partition,
            job_code_origin=_CODE.get_reconstructable_job(share.job_name).get_python_origin(),
        )
        try:
            self._instance.run_launcher.launch_run(LaunchRunContext(run, workspace=None))
        except BaseException:
            self._instance.report_run_failed(run, "It could not be handed to the broker.")
            raise
        return run.run_id

    def _next_to_end(self, run_ids: list[str]) -> dg.DagsterRun:
        while True:
            self._broker.fail_lost_runs(self._instance)
            runs = self._instance.get_runs(dg.RunsFilter(run_ids=run_ids))
            if ended := next((run for run in runs if run.is_finished), None):
                return ended
            if self._broker.held_tasks():
                self._worker_seen_at = time.monotonic()
            elif time.monotonic() - self._worker_seen_at > self._broker.lease_seconds:
                for run in runs:
                    self._instance.report_run_canceled(run, "No worker was running.")
                raise NetliftError("no worker is running. Start some with: netlift worker")
            time.sleep(_SECONDS_BETWEEN_LOOKS)

    def _trouble(self, run: dg.DagsterRun) -> str | None:
        """None if the run went through, or ended at a gate, which the warehouse has noted."""
        if run.is_success:
            return None
        if run.status == dg.DagsterRunStatus.CANCELED:
            raise NetliftError(f"a run of {run.job_name} was cancelled")
        entries = self._instance.all_logs(run.run_id, dg.DagsterEventType.STEP_FAILURE)
        failures = [entry.dagster_event for entry in entries if entry.dagster_event]
        if failures and all(map(is_recorded, failures)):
            return None
        for error in (event.step_failure_data.error for event in failures):
            if error:
                return (error.cause or error).message.strip().partition(": ")[2]
        return f"its worker died or could not start it; see run {run.run_id} in netlift ui"
