"""Runs one of the team's commands, with no shell, and ends all that it started."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

_KEPT_BYTES = 256 * 1024
_SECONDS_TO_DRAIN = 2


@dataclass(frozen=True)
class CommandResult:
    ended_at: datetime
    seconds: float
    # None if the time limit ended it; negative for a signal from elsewhere.
    status: int | None
    # Raw, so never to be written or shown as they are.
    stdout: str
    stderr: str


class _Capture(threading.Thread):
    """Holds the head and tail of a stream in memory; a file would put secrets on the disk."""

    def __init__(self, stream: IO[bytes] | None) -> None:
        super().__init__(daemon=True)
        assert stream is not None
        self._stream, self._kept = stream, bytearray()
        self.start()

    def run(self) -> None:
        with self._stream:
            while chunk := os.read(self._stream.fileno(), 65536):
                self._kept += chunk
                del self._kept[_KEPT_BYTES:-_KEPT_BYTES]

    def text(self) -> str:
        # A process that left the group may hold the pipe open for ever.
        self.join(_SECONDS_TO_DRAIN)
        return bytes(self._kept).decode(errors="replace")


def run_command(
    command: Sequence[str], folder: Path, stdin: str, environment: Mapping[str, str], limit: float
) -> CommandResult:
    """Runs a command for at most `limit` seconds. Raises OSError if it cannot be started."""
    began = time.monotonic()
    pipe = subprocess.PIPE
    process = subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        start_new_session=True,
    )
    try:
        stdout, stderr = _Capture(process.stdout), _Capture(process.stderr)
        threading.Thread(target=_feed, args=(process.stdin, stdin), daemon=True).start()
        status: int | None = process.wait(max(limit, 0))
    except subprocess.TimeoutExpired:
        status = None
    finally:
        _end_group(process)
    seconds = time.monotonic() - began
    return CommandResult(datetime.now(UTC), seconds, status, stdout.text(), stderr.text())


def _feed(stdin: IO[bytes], text: str) -> None:
    with suppress(OSError), stdin:  # A command need not read it.
        stdin.write(text.encode())


def _end_group(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        if process.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
