"""Runs a command in a network namespace of its own, and counts its attempts to connect.

Not even loopback is up there, so nothing can be reached. The kernel counts each attempt as a packet
with no route, whether Python, native code or a child process made it.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

_UNSHARE = ("unshare", "--map-root-user", "--net")


def is_available():
    if not shutil.which("unshare"):
        return False
    return subprocess.run([*_UNSHARE, "true"], capture_output=True).returncode == 0


def connection_attempts(command, environment, folder):
    """The number of attempts. The command must succeed."""
    inside = [*_UNSHARE, sys.executable, "-I", __file__, *map(str, command)]
    done = subprocess.run(inside, env=environment, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def _packets_without_route():
    names, counts = (row.split() for row in Path("/proc/net/snmp").read_text().splitlines()[:2])
    total = int(counts[names.index("OutNoRoutes")])
    if (ipv6 := Path("/proc/net/snmp6")).exists():
        total += int(dict(map(str.split, ipv6.read_text().splitlines()))["Ip6OutNoRoutes"])
    return total


if __name__ == "__main__":
    subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
    print(_packets_without_route())
