"""The time and memory of a Python process, with all that it starts."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

_SAMPLE_SECONDS = 0.1


def run_python(*arguments: str | Path) -> tuple[float, float]:
    """Its seconds, and the most resident GB that it and its children held together."""
    started, peak = time.perf_counter(), 0
    process = subprocess.Popen(
        [sys.executable, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            parent = psutil.Process(process.pid)
            family = [parent, *parent.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        with suppress(subprocess.TimeoutExpired):
            process.wait(_SAMPLE_SECONDS)
    if process.returncode:
        raise SystemExit(f"failed: {' '.join(map(str, arguments))}")
    return time.perf_counter() - started, peak / 1e9
