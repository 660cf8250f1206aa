"""Runs `dagster dev` on a home, with its logs in a file rather than on the terminal."""

import os
import signal
import socket
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable
from contextlib import suppress

from netlift.core.errors import InputError, NetliftError
from netlift.settings.config import CONFIG_FILE
from netlift.warehouse.home import Home
from netlift.warehouse.location import HOME_VARIABLE
from netlift.warehouse.store import LocalStore, Store
from pipelines import CODE_LOCATION
from pipelines.instance import dagster_home

_HOST = "127.0.0.1"
_SECONDS_TO_STOP = 20


def serve(home: Home, port: int, on_ready: Callable[[str], None]) -> int:
    """Serves the UI and runs the daemon, until interrupted or terminated."""
    if port > 65535 or _is_listening(port):
        raise InputError(f"port {port} is not free; choose another with --port")
    folder = dagster_home(home)
    environment = os.environ | {
        "DAGSTER_HOME": str(folder),
        HOME_VARIABLE: str(home.path),
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")]),
    }
    command = [sys.executable, "-m", "dagster", "dev", "-m", CODE_LOCATION]
    log_path = folder / "ui.log"
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    with log_path.open("wb") as log:
        # Started in the instance's folder, where no `assets` of another project can be imported.
        server = subprocess.Popen(
            [*command, "--host", _HOST, "--port", str(port)],
            cwd=folder,
            env=environment,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        while server.poll() is None and not _is_listening(port):
            time.sleep(0.25)
        if server.poll() is None:
            on_ready(f"http://{_HOST}:{port}")
        _reload_when_settings_change(server, LocalStore(home.path), port)
    except KeyboardInterrupt:
        return 0
    finally:
        _stop(server)
    raise NetliftError(f"Dagster stopped by itself; see {log_path}")


def _reload_when_settings_change(server: subprocess.Popen[bytes], home: Store, port: int) -> None:
    """Until the server ends. Else the UI would judge each day by the old code versions."""
    from dagster_graphql import DagsterGraphQLClient, DagsterGraphQLClientError

    loaded = home.read(CONFIG_FILE)
    while server.poll() is None:
        time.sleep(1)
        if (content := home.read(CONFIG_FILE)) != loaded:
            with suppress(DagsterGraphQLClientError):
                DagsterGraphQLClient(_HOST, port).reload_repository_location(CODE_LOCATION)
                loaded = content


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0


def _stop(server: subprocess.Popen[bytes]) -> None:
    """The daemon, the web server and the code server are all in the server's process group."""
    if sys.platform == "win32":
        server.terminate()
        return
    with suppress(ProcessLookupError, subprocess.TimeoutExpired, KeyboardInterrupt):
        server.send_signal(signal.SIGINT)
        server.wait(_SECONDS_TO_STOP)
    with suppress(ProcessLookupError):
        os.killpg(server.pid, signal.SIGKILL)
