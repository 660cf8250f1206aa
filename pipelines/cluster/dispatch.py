"""Hands runs to the workers and waits for them, for the command line. It needs no daemon."""

import time
from functools import partial

import dagster as dg

from netlift.core.errors import NetliftError
from netlift.core.progress import progress
from netlift.warehouse.home import Home
from pipelines.cluster.heartbeat import Broker
from pipelines.manual_runs import send_to_worker
from pipelines.planner import Batch
from pipelines.run_status import failure_message, is_day_failure

_ATTEMPTS = 3
_POLL_SECONDS = 0.5


class Dispatcher:
    def __init__(self, home: Home, job: dg.JobDefinition, instance: dg.DagsterInstance) -> None:
        self._launch, self._instance = partial(send_to_worker, job, instance), instance
        self._broker = Broker(home.config.storage.lease_seconds)
        self._worker_seen_at = time.monotonic()

    def run(self, batch: Batch) -> None:
        """Returns when every run has ended. One that crashes or loses its worker is sent again."""
        running = {self._launch(request): (request, 1) for request in batch}
        with progress(batch[0].job_name or "", len(batch)) as advance:
            while running:
                run = self._next_to_end(list(running))
                request, attempts = running.pop(run.run_id)
                crash = self._crash(run)
                if crash is None:
                    advance(1)
                elif attempts < _ATTEMPTS:
                    running[self._launch(request)] = request, attempts + 1
                else:
                    raise NetliftError(f"{run.job_name} failed {attempts} times: {crash}")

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
            time.sleep(_POLL_SECONDS)

    def _crash(self, run: dg.DagsterRun) -> str | None:
        """Why the run failed; None if it passed, or failed only on days that are now blocked."""
        if run.is_success:
            return None
        if run.status == dg.DagsterRunStatus.CANCELED:
            raise NetliftError(f"a run of {run.job_name} was cancelled")
        entries = self._instance.all_logs(run.run_id, dg.DagsterEventType.STEP_FAILURE)
        failures = [entry.dagster_event for entry in entries if entry.dagster_event]
        if not failures:
            return f"its worker died or could not start it; see run {run.run_id} in netlift ui"
        return next((failure_message(f) for f in failures if not is_day_failure(f)), None)
