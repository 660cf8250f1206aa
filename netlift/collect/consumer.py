"""A RabbitMQ queue of native events. A message is acknowledged once its events are durable."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

import pika
from pika.adapters.blocking_connection import BlockingChannel
from pika.adapters.utils.connection_workflow import AMQPConnectorException
from pika.exceptions import AMQPError, ChannelClosedByBroker

from netlift.collect.batches import Batch, read_batch, rejected_batch
from netlift.collect.inbox_writer import InboxWriter
from netlift.core.errors import InputError, NetliftError
from netlift.core.extras import service_url
from netlift.logs.errors import SkippedFile
from netlift.settings.config import Config

URL_VARIABLE = "NETLIFT_AMQP_URL"

_BATCH_MESSAGES = 2_000
_BATCH_BYTES = 32 * 2**20
_BATCH_SECONDS = 1.0
_SECONDS_TO_RECONNECT = 5
_SECONDS_TO_STORE_AGAIN = 5
_NOT_FOUND = 404
_BROKER_ERRORS = (AMQPError, AMQPConnectorException)


def read_message(body: bytes, config: Config) -> Batch:
    """Parse an event, an array of them, or JSON Lines. Bad input gives rejects, not errors."""
    if len(body) > config.collect.max_body_mb * 2**20:
        return rejected_batch(body, "the message is larger than collect.max_body_mb")
    if not body.lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"{", b"[")):
        return rejected_batch(body, "the message is not JSON")
    try:
        return read_batch(body, "native", config.logs)
    except SkippedFile as error:
        return rejected_batch(body, error.reason)


class Consumer:
    def __init__(
        self, config: Config, queue: str, inbox: InboxWriter, warn: Callable[[str], None]
    ) -> None:
        self._config, self._queue, self._inbox, self._warn = config, queue, inbox, warn
        # Messages that were read, and are neither stored nor acknowledged.
        self._unstored: list[Batch] = []
        # Digests of messages that were stored after they had gone back to the queue.
        self._stored_late: set[str] = set()
        url = service_url(URL_VARIABLE, "amqp", "amqps")
        try:
            self._address = pika.URLParameters(url)
        except (ValueError, TypeError):
            raise InputError(f"{URL_VARIABLE} is not a valid address") from None

    def check(self) -> None:
        """Connect once, to report a wrong address or password. Later failures are retried."""
        try:
            with pika.BlockingConnection(self._address) as connection:
                self._channel(connection)
        except (*_BROKER_ERRORS, OSError) as error:
            raise InputError(
                f"cannot read the queue {self._queue} at {self._address.host}:"
                f"{self._address.port} ({type(error).__name__}); check {URL_VARIABLE}"
            ) from None

    def run(self, stopping: threading.Event) -> None:
        """Consume until stopped, reconnecting on failure. What is unacknowledged is sent again."""
        while not stopping.is_set():
            try:
                with pika.BlockingConnection(self._address) as connection:
                    self.drain(self._channel(connection), stopping)
            except _BROKER_ERRORS as error:
                self._warn(f"The connection to the queue failed ({type(error).__name__}).")
            except (NetliftError, OSError) as error:
                self._warn(f"A batch could not be stored, and stays in the queue: {error}")
            if self._unstored:
                self._await_storage(stopping)
            else:
                stopping.wait(_SECONDS_TO_RECONNECT)

    def _await_storage(self, stopping: threading.Event) -> None:
        """Take nothing from the queue until the batch that failed has been stored.

        A quorum queue drops a message that has been handed back too often, 20 times by default.
        Only that batch proves the storage: a nearly full disk would take a smaller write.
        """
        self._warn("The queue is not read until the storage is back.")
        while not stopping.wait(_SECONDS_TO_STORE_AGAIN):
            with suppress(NetliftError, OSError):
                self._inbox.write(self._unstored)
                self._stored_late = {batch.digest for batch in self._unstored}
                self._unstored = []
                self._warn("The storage is back, and the queue is read again.")
                return

    def drain(self, channel: BlockingChannel, stopping: threading.Event) -> None:
        channel.basic_qos(prefetch_count=_BATCH_MESSAGES)
        deliveries = channel.consume(self._queue, inactivity_timeout=_BATCH_SECONDS / 4)
        for batches, last_tag in self._batches(deliveries, stopping):
            self._unstored = [batch for batch in batches if batch.digest not in self._stored_late]
            if self._unstored:
                self._inbox.write(self._unstored)
            self._unstored = []
            channel.basic_ack(last_tag, multiple=True)

    def _batches(
        self, deliveries: Iterable[tuple[Any, Any, Any]], stopping: threading.Event
    ) -> Iterator[tuple[list[Batch], int]]:
        batches: list[Batch] = []
        size, last_tag, due = 0, 0, 0.0
        for delivery, _properties, body in deliveries:
            if delivery:
                due = due if batches else time.monotonic() + _BATCH_SECONDS
                batches.append(read_message(body, self._config))
                size, last_tag = size + len(body), delivery.delivery_tag
            is_full = len(batches) >= _BATCH_MESSAGES or size >= _BATCH_BYTES
            if batches and (is_full or time.monotonic() >= due):
                yield batches, last_tag
                batches, size = [], 0
            if stopping.is_set() and not batches:
                return

    def _channel(self, connection: pika.BlockingConnection) -> BlockingChannel:
        """Open a channel. The queue is declared only if missing: it may be a quorum queue."""
        channel = connection.channel()
        try:
            channel.queue_declare(self._queue, passive=True)
        except ChannelClosedByBroker as error:
            if error.reply_code != _NOT_FOUND:
                raise
            channel = connection.channel()
            channel.queue_declare(self._queue, durable=True)
        return channel
