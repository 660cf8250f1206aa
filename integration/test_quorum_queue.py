"""A quorum queue drops a message that is handed back too often, so an outage must not do that."""

import errno
import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from integration.conftest import wait_for
from integration.test_cluster import connect
from netlift.collect import consumer
from netlift.collect.inbox_writer import InboxWriter, collector_owner
from netlift.intake.inbox import waiting_batches
from netlift.warehouse.partitions import row_count
from tests.homes import Cli, day_of_sessions

QUEUE = "quorum-events"
# More than the 20 deliveries that RabbitMQ 4 allows by default.
FAILED_WRITES = 25

pytestmark = pytest.mark.filterwarnings("ignore:BlockingConnection is deprecated")


def test_an_outage_of_the_storage_loses_no_message(tmp_path, monkeypatch):
    events = day_of_sessions("2026-03-01")
    with connect() as connection:
        channel = connection.channel()
        channel.confirm_delivery()
        channel.queue_declare(QUEUE, durable=True, arguments={"x-queue-type": "quorum"})
        for event in events:
            channel.basic_publish("", QUEUE, json.dumps(event).encode())

    home, outage, stopping = Cli(tmp_path).home, iter(range(FAILED_WRITES)), threading.Event()
    inbox = InboxWriter(home, "queue", "native", collector_owner(home, None, None))
    publish = home.store.publish

    def publish_after_outage(*arguments):
        if next(outage, None) is not None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        publish(*arguments)

    def stored():
        return sum(row_count(home.store, key) for key in waiting_batches(home))

    monkeypatch.setattr(home.store, "publish", publish_after_outage)
    # Most messages wait behind the batch that fails.
    monkeypatch.setattr(consumer, "_BATCH_MESSAGES", 4)
    monkeypatch.setattr(consumer, "_SECONDS_TO_RECONNECT", 0)
    monkeypatch.setattr(consumer, "_SECONDS_TO_STORE_AGAIN", 0)
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(consumer.Consumer(home.config, QUEUE, inbox, print).run, stopping)
        try:
            wait_for(lambda: stored() >= len(events) or running.done())
        finally:
            stopping.set()
        running.result()
    assert stored() == len(events)
    with connect() as connection:
        assert connection.channel().queue_declare(QUEUE, passive=True).method.message_count == 0
