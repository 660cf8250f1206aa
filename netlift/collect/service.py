"""Runs the receiver and the consumer in one process, until it is told to stop."""

import os
import signal
import socket
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import uvicorn

from netlift.collect.consumer import Consumer
from netlift.collect.inbox_writer import InboxWriter
from netlift.collect.receiver import Receiver, is_loopback
from netlift.core.errors import InputError
from netlift.intake.sources import Owner
from netlift.warehouse.damage import sanitized_errors
from netlift.warehouse.home import Home

TOKEN_VARIABLE = "NETLIFT_COLLECT_TOKEN"

_SECONDS_TO_STOP = 30


def collect(
    home: Home,
    address: tuple[str, int],
    queue: str | None,
    owner: Owner,
    say: Callable[[str], None],
) -> None:
    token = os.environ.get(TOKEN_VARIABLE, "").strip() or None
    if not token and not is_loopback(address[0]):
        raise InputError(f"other machines could write to {address[0]}: set {TOKEN_VARIABLE} first")
    consumer = None
    if queue:
        inbox = InboxWriter(home, f"queue {queue}", "native", owner)
        consumer = Consumer(home.config, queue, inbox, say)
        consumer.check()
    app = Receiver(home.config, InboxWriter(home, "OTLP over HTTP", "otlp", owner), token, say).app
    # Uvicorn's own log is off, since a traceback could quote a request.
    settings = uvicorn.Config(
        app, log_level="critical", lifespan="off", timeout_graceful_shutdown=_SECONDS_TO_STOP
    )
    with _listen(*address) as listener:
        also = f", and the queue {queue}" if queue else ""
        say(f"Collecting OTLP on {address[0]}, port {listener.getsockname()[1]}{also}.")
        _serve(uvicorn.Server(settings), listener, consumer)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error}") from None


def _serve(server: uvicorn.Server, listener: socket.socket, consumer: Consumer | None) -> None:
    stopping = threading.Event()

    def stop(*_cause: object) -> None:
        server.should_exit = True
        stopping.set()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    with sanitized_errors(), ThreadPoolExecutor(1) as thread:
        consuming = thread.submit(consumer.run if consumer else threading.Event.wait, stopping)
        # A collector that has lost its queue must not go on looking healthy.
        consuming.add_done_callback(stop)
        try:
            server.run([listener])
        finally:
            stop()
        consuming.result()
