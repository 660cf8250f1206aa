"""Workers say in Redis that they live, and which run they hold. Celery alone cannot tell."""

import threading
import time
import uuid
from contextlib import suppress

import dagster as dg
import redis
from dagster_celery.defaults import task_default_queue
from dagster_celery.tags import DAGSTER_CELERY_TASK_ID_TAG

from netlift.core.errors import InputError, NetliftError
from netlift.core.extras import service_url
from pipelines.instance import REDIS_VARIABLE
from pipelines.run_status import UNFINISHED

_PREFIX = "netlift/workers/"
_BEATS_A_LEASE = 6


class Broker:
    """A worker counts as dead once it has been silent for `lease_seconds`."""

    def __init__(self, lease_seconds: float) -> None:
        self.url = service_url(REDIS_VARIABLE, "redis", "rediss")
        self.lease_seconds = lease_seconds
        try:
            self.redis = redis.Redis.from_url(self.url, decode_responses=True, socket_timeout=30)
            self.redis.ping()
        except (redis.RedisError, ValueError) as error:
            cause = type(error).__name__
            raise InputError(f"cannot reach Redis ({cause}); check {REDIS_VARIABLE}") from None

    def held_tasks(self) -> list[str]:
        """One for each living worker; empty if it is idle."""
        try:
            held = [self.redis.get(key) for key in self.redis.scan_iter(f"{_PREFIX}*")]
        except redis.RedisError as error:
            raise NetliftError(f"the connection to Redis failed ({type(error).__name__})") from None
        return [str(task) for task in held if task is not None]

    def fail_lost_runs(self, instance: dg.DagsterInstance) -> None:
        """Those that a dead worker held, or that Redis lost when it restarted."""
        records = instance.get_run_records(dg.RunsFilter(statuses=UNFINISHED))
        held = self.held_tasks()
        is_queue_empty = not any(self.redis.scan_iter(f"{task_default_queue}*"))
        for record in records:
            run = record.dagster_run
            task = run.tags.get(DAGSTER_CELERY_TASK_ID_TAG)
            is_overdue = time.time() - record.update_timestamp.timestamp() > self.lease_seconds
            has_left_queue = run.status == dg.DagsterRunStatus.STARTED or (
                is_queue_empty and is_overdue
            )
            if task and task not in held and has_left_queue and task not in self.held_tasks():
                # It may have ended while Redis was being asked.
                latest = instance.get_run_by_id(run.run_id)
                if latest and not latest.is_finished:
                    instance.report_run_failed(latest, "Its worker stopped answering.")


class Heartbeat:
    def __init__(self, broker: Broker) -> None:
        self._broker = broker
        self._key = _PREFIX + uuid.uuid4().hex
        self._task = ""
        self._turn = threading.Lock()
        threading.Thread(target=self._keep_beating, daemon=True).start()

    def hold(self, task: str) -> None:
        self._task = task
        self._beat()

    def _beat(self) -> None:
        with self._turn, suppress(redis.RedisError):
            milliseconds = int(self._broker.lease_seconds * 1000)
            self._broker.redis.set(self._key, self._task, px=milliseconds)

    def _keep_beating(self) -> None:
        while True:
            self._beat()
            time.sleep(self._broker.lease_seconds / _BEATS_A_LEASE)
