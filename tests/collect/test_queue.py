import json
import threading
from types import SimpleNamespace

import dagster as dg
import pytest

from netlift.collect import consumer, inbox_writer
from netlift.collect.consumer import Consumer, read_message
from netlift.collect.inbox_writer import InboxWriter, collector_owner
from netlift.intake.inbox import waiting_batches
from netlift.intake.ingest import ingest
from netlift.intake.revision import add_tombstones, find_sessions
from netlift.intake.sources import register
from netlift.stages.plan import Plan
from pipelines.assembly import build_definitions
from quality_checks.gate import audit
from tests.collect.intake import all_stored_text, rejected, stored_events
from tests.homes import Cli, day_of_sessions, session, write_log

EVENTS = day_of_sessions("2026-03-01", 3)
SECRET = "ghp" + "_" + "aB3dE5fG7hJ9kL2mN4pQ6rS8tU1vW3xY5zA7"


def inbox_of(home, namespace=None):
    return InboxWriter(home, "queue events", "native", collector_owner(home, None, namespace))


def write(home, *batches, namespace=None):
    """As a collector that has just started."""
    inbox = inbox_of(home, namespace)
    for batch in batches:
        bodies = [m if isinstance(m, bytes) else json.dumps(m).encode() for m in batch]
        inbox.write([read_message(body, home.config) for body in bodies])


@pytest.fixture
def by_file(tmp_path):
    def read(events):
        home = Cli(tmp_path / "by-file").home
        register(home, [str(write_log(tmp_path / "all.jsonl", events))])
        return stored_events(home)

    return read


@pytest.mark.parametrize("precision", [19, 16, 10])
def test_redelivery_in_other_cuts_gives_the_events_of_a_file(cli, by_file, precision):
    events = [event | {"timestamp": event["timestamp"][:precision]} for event in EVENTS]
    write(cli.home, events[:5], events[5:7])
    stored_events(cli.home)
    write(cli.home, events[2:3], events[3:], [events[6:]])
    assert stored_events(cli.home).equals(by_file(events))


@pytest.mark.parametrize(("namespace", "in_file"), [(None, EVENTS), ("app", EVENTS[:6])])
def test_file_and_queue_count_once_under_one_user_hash(cli, logs, by_file, namespace, in_file):
    register(cli.home, [str(write_log(logs / "a.jsonl", in_file))], namespace=namespace)
    write(cli.home, EVENTS[5:], namespace=namespace)
    assert stored_events(cli.home).equals(by_file(EVENTS))


def test_the_same_words_at_another_time_are_another_turn(cli):
    said = {"session_id": "s", "role": "user", "text": "continue"}
    write(cli.home, *([said | {"timestamp": f"2026-03-01T09:00:0{n}Z"}] for n in range(2)))
    assert stored_events(cli.home).height == 2


def test_nothing_raw_is_written_even_before_the_gate(cli):
    write(cli.home, session("s", "2026-03-01T09:00", reaction=f"use {SECRET}", user_id="ada-77"))
    written = all_stored_text(cli.home)
    assert "fix the tests" in written
    assert SECRET not in written and "ada-77" not in written


def test_an_event_whose_secret_survives_is_rejected_alone(cli, monkeypatch):
    monkeypatch.setattr(inbox_writer, "desensitize", lambda raw, *_: (raw, {}))
    write(cli.home, session("s", "2026-03-01T09:00", reaction=f"use {SECRET}"))
    assert SECRET not in all_stored_text(cli.home)
    assert stored_events(cli.home).height == 3
    assert rejected(cli.home) == ["a secret survived redaction"]


def test_rules_added_since_the_collector_started_apply_at_the_gate(cli):
    write(cli.home, session("s", "2026-03-01T09:00", reaction="ask about Bluebird"))
    cli.configure("[privacy.patterns]\ncodename = 'Bluebird'")
    assert "Bluebird" not in stored_events(cli.home).write_json()


def test_poison_is_counted_once_and_holds_nothing_up(cli):
    cli.configure("[collect]\nmax_body_mb = 1")
    poison = [b"\xff\x00", b"", b'{"session_id": ', b"[" * 5000, {"a": SECRET}, b"[" + bytes(2**20)]
    poison += [EVENTS[0] | {"role": "king"}, EVENTS[0] | {"timestamp": SECRET}]
    write(cli.home, poison + EVENTS[:4], poison[:3])
    assert stored_events(cli.home).height == 4
    write(cli.home, poison[2:])
    stored_events(cli.home)
    assert len(rejected(cli.home)) == len(poison)
    assert SECRET not in all_stored_text(cli.home)


def test_a_forgotten_users_events_are_stored_neither_early_nor_late(cli):
    write(cli.home, EVENTS)
    stored_events(cli.home)
    waiting = session("waiting", "2026-03-02T09:00", user_id="u0")
    later = session("later", "2026-03-02T09:00", user_id="u0")
    write(cli.home, waiting)
    add_tombstones(cli.home, find_sessions(cli.home, ["u0"], []), ["u0"])
    write(cli.home, EVENTS, later[:1], later[1:])
    assert "fix the tests of later" not in all_stored_text(cli.home)
    assert set(stored_events(cli.home)["session_id"]) == {"2026-03-01-1", "2026-03-01-2"}


def test_a_damaged_batch_is_held_back_alone_and_named(cli):
    write(cli.home, EVENTS[:4], EVENTS[4:])
    damaged = waiting_batches(cli.home)[0]
    cli.home.store.write(damaged, b"not Parquet")
    outcome = ingest(cli.home, audit)
    assert (outcome.rows, outcome.failures) == (8, [f"{damaged}: it is damaged"])
    assert waiting_batches(cli.home) == [damaged]
    assert damaged in cli("status", expect=None).out


@pytest.mark.parametrize("is_disk_full", [False, True])
def test_only_what_is_stored_is_acknowledged(cli, monkeypatch, is_disk_full):
    def publish(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setenv("NETLIFT_AMQP_URL", "amqp://127.0.0.1:9")
    monkeypatch.setattr("netlift.collect.consumer._BATCH_MESSAGES", 1)
    home, acknowledged = cli.home, []
    channel = SimpleNamespace(
        basic_qos=lambda **_: None,
        consume=lambda *_, **__: [
            (SimpleNamespace(delivery_tag=n), None, json.dumps(EVENTS[n]).encode()) for n in (1, 2)
        ],
        basic_ack=lambda tag, multiple: acknowledged.append((tag, len(waiting_batches(home)))),
    )
    reader = Consumer(home.config, "events", inbox_of(home), print)
    if is_disk_full:
        monkeypatch.setattr(home.store, "publish", publish)
        with pytest.raises(OSError, match="No space"):
            reader.drain(channel, threading.Event())
    else:
        reader.drain(channel, threading.Event())
    assert acknowledged == ([] if is_disk_full else [(1, 1), (2, 2)])


class QuorumQueue:
    """A broker, a connection and a channel. It drops what is handed back over 20 times."""

    def __init__(self, bodies, when_empty):
        self.bodies, self.when_empty, self.returns = bodies, when_empty, 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.returns += bool(self.bodies)
        if self.returns > 20:
            self.bodies = []

    def channel(self):
        return self

    def queue_declare(self, *_, **__):
        pass

    basic_qos = queue_declare

    def consume(self, *_, **__):
        for tag, body in enumerate(self.bodies):
            yield SimpleNamespace(delivery_tag=tag), None, body
        self.when_empty()

    def basic_ack(self, tag, multiple):
        self.bodies = self.bodies[4:]


def test_nothing_is_taken_from_the_queue_while_the_storage_is_down(cli, monkeypatch):
    home, stopping, outage = cli.home, threading.Event(), iter(range(50))
    publish, inbox = home.store.publish, inbox_of(home)

    def publish_after_outage(*arguments):
        if next(outage, None) is not None:
            raise OSError(28, "No space left on device")
        publish(*arguments)

    queue = QuorumQueue([json.dumps(event).encode() for event in EVENTS], stopping.set)
    monkeypatch.setenv("NETLIFT_AMQP_URL", "amqp://127.0.0.1:9")
    monkeypatch.setattr(consumer.pika, "BlockingConnection", lambda _address: queue)
    monkeypatch.setattr(consumer, "_BATCH_MESSAGES", 4)
    monkeypatch.setattr(consumer, "_SECONDS_TO_RECONNECT", 0)
    monkeypatch.setattr(consumer, "_SECONDS_TO_STORE_AGAIN", 0)
    monkeypatch.setattr(home.store, "publish", publish_after_outage)
    Consumer(home.config, "events", inbox, print).run(stopping)
    assert (queue.returns, queue.bodies) == (1, [])
    assert ingest(home, audit).rows == len(EVENTS)


def test_the_sensor_builds_from_batches_but_not_more_often_than_set(cli):
    defs = build_definitions(cli.home)

    def tick(cursor=None):
        with dg.build_sensor_context(
            instance, cursor=cursor, definitions=defs, resources=defs.resources
        ) as context:
            return defs.resolve_sensor_def("collected_batches").evaluate_tick(context)

    with dg.instance_for_test() as instance:
        assert not tick().run_requests
        write(cli.home, EVENTS[:8])
        first = tick()
        [request] = first.run_requests
        job = defs.resolve_job_def("daily")
        job.execute_in_process(request.run_config, instance, tags=request.tags)
        assert len(cli.sql("from segments")) == 2
        assert Plan(cli.home).pending() == []
        write(cli.home, EVENTS[8:])
        assert not tick(first.cursor).run_requests
        assert tick(str(float(first.cursor) - 301)).run_requests
