"""Real Redis, PostgreSQL, RabbitMQ and SeaweedFS, and machines that share nothing else."""

import os
import random
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.homes import Cli

CHECKOUT = Path(__file__).resolve().parents[1]
PORTS = 13
# Far beyond what anything takes, so that only a fault ends a wait.
PATIENCE_SECONDS = 600
SETTINGS = """
[storage]
url = "s3://netlift/team"
lease_seconds = 20

[cluster]
workers = 2
"""


def free_ports():
    """The first of a block, below those that the system hands to clients."""
    for first in random.sample(range(20_000, 30_000, 20), 50):
        with ExitStack() as stack:
            try:
                for port in range(first, first + PORTS):
                    stack.enter_context(socket.create_server(("127.0.0.1", port)))
            except OSError:
                continue
            return first
    raise AssertionError("no block of ports is free")


@pytest.fixture(scope="session", autouse=True)
def services():
    # Not under pytest's own folder, which PostgreSQL's user cannot enter.
    folder = tempfile.mkdtemp(prefix="netlift-services-")
    script = CHECKOUT / "scripts" / "services"
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWS_", "NETLIFT_"))]:
            patch.delenv(name)
        patch.setenv("AWS_CONFIG_FILE", os.devnull)
        patch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
        patch.setenv("no_proxy", f"127.0.0.1,{os.environ.get('no_proxy', '')}")
        patch.setenv("NETLIFT_KEY", "the key of the tests")
        patch.setenv("SERVICES_DIR", folder)
        patch.setenv("SERVICES_PORT", str(free_ports()))
        try:
            for line in subprocess.check_output([script, "start"], text=True).splitlines():
                patch.setenv(*line.removeprefix("export ").split("=", 1))
            yield
        finally:
            subprocess.run([script, "stop"], check=False)
            shutil.rmtree(folder, ignore_errors=True)


class Machine:
    """A netlift process with a home of its own."""

    def __init__(self, folder, fuse, *arguments):
        Cli(folder).configure(SETTINGS)
        self.log = folder / "output.log"
        command = [sys.executable, "-m", "integration.doomed", *arguments, "--home", folder]
        environment = os.environ | {"FUSE": str(fuse), "PYTHONUNBUFFERED": "1"}
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                command, cwd=CHECKOUT, env=environment, stdout=log, stderr=log
            )

    def await_saying(self, words):
        wait_for(lambda: words in self.log.read_text() or self.process.poll() is not None)
        assert words in self.log.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.2)


@pytest.fixture(scope="session")
def fuse(tmp_path_factory):
    return tmp_path_factory.mktemp("fuse") / "lit"


@pytest.fixture(scope="session")
def start(services, tmp_path_factory, fuse):
    with ExitStack() as stack:

        def start_machine(*arguments):
            machine = Machine(tmp_path_factory.mktemp(arguments[0]), fuse, *arguments)
            stack.callback(machine.kill)
            return machine

        yield start_machine
