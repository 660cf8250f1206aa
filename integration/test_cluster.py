"""One cluster beside one machine. Each test gives both more events, and compares their tables."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import dagster as dg
import pika
import pytest

from integration.conftest import PATIENCE_SECONDS, SETTINGS, wait_for
from netlift.core.s3 import Bucket
from netlift.intake.inbox import waiting_batches
from netlift.stages.plan import Plan
from netlift.warehouse.partitions import read_parquet
from pipelines.instance import open_instance
from tests.homes import Cli, day_of_sessions, write_log

QUEUE = "agent-events"

pytestmark = pytest.mark.filterwarnings("ignore:(BlockingConnection is deprecated|Task name)")


class Comparison:
    def __init__(self, folder):
        self.logs = folder / "logs"
        self.alone, self.cluster = Cli(folder / "alone"), Cli(folder / "cluster")
        self.cluster.configure(SETTINGS)

    def add_log(self, name, events, *, is_uploaded=True):
        path = write_log(self.logs / f"{name}.jsonl", events)
        if is_uploaded:
            Bucket("netlift").upload(path, f"logs/{path.name}")

    def add_days(self, *days):
        for day in days:
            self.add_log(day, day_of_sessions(day))

    def run_both(self):
        self.alone("run", self.logs)
        self.cluster("run", "s3://netlift/logs")

    def assert_same_tables(self):
        assert Plan(self.cluster.home).pending() == []
        tables = self.alone.tables()
        assert all(tables.values())
        assert self.cluster.tables() == tables

    def runs(self, **wanted):
        with open_instance(self.cluster.home) as instance:
            return instance.get_runs(dg.RunsFilter(**wanted))


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    return Comparison(tmp_path_factory.mktemp("both"))


@pytest.fixture(scope="module")
def workers(start):
    machines = []
    for _ in range(2):
        # One after the other, since the first makes Dagster's tables.
        machines.append(start("worker"))
        machines[-1].await_saying("ready.")
    return machines


def test_two_workers_build_and_backfill_the_tables_of_one_machine(both, workers):
    both.add_days("2026-03-01", "2026-03-02", "2026-03-03", "2026-03-05")
    both.run_both()
    both.assert_same_tables()
    assert all("worker_days" in worker.log.read_text() for worker in workers)
    assert b"<html" in both.cluster.home.store.read("report.html")

    earlier = len(both.runs(job_name="worker_days"))
    rebuilt = both.cluster("backfill", "--from", "2026-03-02", "--to", "2026-03-05")
    assert "Rebuilt 3 days" in rebuilt.out
    assert len(both.runs(job_name="worker_days")) >= earlier + 2
    both.assert_same_tables()


def test_the_days_of_a_killed_worker_go_to_the_other(both, workers, fuse):
    both.add_days("2026-03-06", "2026-03-07")
    fuse.touch()
    both.run_both()
    assert {worker.process.poll() for worker in workers} == {None, -signal.SIGKILL}
    assert both.runs(job_name="worker_days", statuses=[dg.DagsterRunStatus.FAILURE])
    both.assert_same_tables()


def test_a_killed_collector_loses_and_doubles_nothing(both, workers, start, fuse):
    events = day_of_sessions("2026-03-08")
    both.add_log("one session by file too", events[:4])
    both.add_log("by queue", events[4:], is_uploaded=False)
    bodies = [json.dumps(event).encode() for event in events]
    bodies.insert(1, b"poison")
    home = both.cluster.home

    def landed_ids():
        batches = [read_parquet(home.store, key) for key in waiting_batches(home)]
        return [event_id for batch in batches for event_id in batch["event_id"]]

    fuse.touch()
    publish(bodies[:7])
    killed = start("collect", "--queue", QUEUE, "--port", "0")
    assert killed.process.wait(PATIENCE_SECONDS) == -signal.SIGKILL
    wait_for(lambda: messages_waiting() == 7)

    publish(bodies[7:])
    restarted = start("collect", "--queue", QUEUE, "--port", "0")
    wait_for(lambda: len(set(landed_ids())) == len(events))
    assert len(landed_ids()) > len(events)
    restarted.process.terminate()
    assert restarted.process.wait(PATIENCE_SECONDS) == 0
    assert messages_waiting() == 0

    both.run_both()
    both.assert_same_tables()
    assert waiting_batches(home) == []
    assert both.cluster.column("select reason from rejects") == ["the message is not JSON"]


def test_a_large_object_is_read_by_another_process(both, workers):
    path = write_log(both.logs / "large.jsonl", day_of_sessions("2026-03-09"))
    # Sixteen lines of 5 MB are enough for a process of their own.
    path.write_bytes(path.read_bytes().replace(b"\n", b" " * 5_000_000 + b"\n"))
    Bucket("netlift").upload(path, f"logs/{path.name}")
    both.run_both()
    both.assert_same_tables()
    assert both.cluster.days("events")[-1] == "2026-03-09"


def test_the_servers_conditional_writes_make_a_lock(both):
    def add_one(store):
        with store.lock("count"):
            store.write("count", b"%d" % (int(store.read("count") or 0) + 1))

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(add_one, [both.cluster.home.store for _ in range(6)]))
    assert both.cluster.home.store.read("count") == b"6"


def test_a_large_file_is_published_in_parts_and_read_back(both, tmp_path):
    content, store = os.urandom(20 * 2**20), both.cluster.home.store
    (tmp_path / "large").write_bytes(content)
    store.publish(tmp_path / "large", "files/large")
    assert "-" in store.list("files")["files/large"]
    assert store.path("files/large").read_bytes() == content


def connect():
    return pika.BlockingConnection(pika.URLParameters(os.environ["NETLIFT_AMQP_URL"]))


def publish(bodies):
    with connect() as connection:
        channel = connection.channel()
        channel.confirm_delivery()
        channel.queue_declare(QUEUE, durable=True)
        for body in bodies:
            channel.basic_publish("", QUEUE, body, pika.BasicProperties(delivery_mode=2))


def messages_waiting():
    with connect() as connection:
        return connection.channel().queue_declare(QUEUE, passive=True).method.message_count
