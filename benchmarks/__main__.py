"""Runs the benchmarks in turn, each in a process of its own.

intent_speed and intent_accuracy are left out, since they need labelled files named.
"""

import subprocess
import sys

_BENCHMARKS = (
    "reading",
    "redaction",
    "shell_accuracy",
    "shell_speed",
    "estimation_speed",
    "window",
    "pipeline",
    "first_run",
    "estimation",
    "winners",
    "trials",
    "before_after",
    "alerts",
)


def main() -> None:
    failed = []
    for name in _BENCHMARKS:
        print(f"\n== python -m benchmarks.{name}", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=False).returncode:
            failed.append(name)
    if failed:
        raise SystemExit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
