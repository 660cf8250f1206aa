"""CPU seconds of a first run in a new home, beside an earlier netlift and two peers.

python -m benchmarks.first_run [LOGS] [--baseline PYTHON] [--agentsview PROGRAM] [--ccusage PROGRAM]

LOGS is a folder of Claude Code transcripts. Without it, only the smaller workloads are run.
"""

import argparse
import resource
import shutil
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path

from benchmarks.real_copies import CODING_LOGS

_SMALL_FILE = CODING_LOGS[0] / "agentcmd" / "full-session-two.jsonl"
# Uses only what every release has, so that it also runs on the baseline's Python.
_TIMED_RUN = Path(__file__).with_name("classification_clock.py")
# A peer sees only these variables, and so no agent's real folder. It reports and fetches nothing.
_PEER_SETTINGS = {
    "DO_NOT_TRACK": "1",
    "AGENTSVIEW_TELEMETRY_ENABLED": "0",
    "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1",
    "AGENTSVIEW_NO_DAEMON": "1",
}
_PEER_ARGUMENTS = {"agentsview": ("sync",), "ccusage": ("daily", "--offline")}


def _cpu_seconds(
    command: Sequence[str | Path], folder: Path, environment: Mapping[str, str] | None = None
) -> float:
    """User and system time of a command and of all that it started."""

    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=False)
    if done.returncode:
        raise SystemExit(f"{command[0]} failed: {done.stderr.decode(errors='replace')}")
    return spent() - before


def _first_run(python: Path, logs: Sequence[Path]) -> tuple[float, float]:
    """The seconds of the whole run, and of all but classification."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        classifying = folder / "seconds"
        run: list[str | Path] = ["run", *logs, "--home", folder / "home"]
        seconds = _cpu_seconds([python, "-P", _TIMED_RUN, classifying, *run], folder)
        return seconds, seconds - float(classifying.read_text())


def _compare(title: str, logs: Sequence[Path], baseline: Path | None) -> None:
    whole, rest = _first_run(Path(sys.executable), logs)
    print(f"{title}: {whole:.1f} s, {rest:.1f} s without classification", flush=True)
    if baseline:
        old_whole, old_rest = _first_run(baseline, logs)
        print(
            f"  {whole / old_whole:.0%} of the baseline's {old_whole:.1f} s, "
            f"and {rest / old_rest:.0%} of its {old_rest:.1f} s",
            flush=True,
        )


def _run_peers(logs: Path, programs: Mapping[str, Path]) -> None:
    """Gives the peers a home of their own, with the logs where Claude Code would keep them."""
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        project = home / ".claude" / "projects" / "team"
        project.mkdir(parents=True)
        for number, path in enumerate(sorted(logs.rglob("*.jsonl"))):
            shutil.copyfile(path, project / f"{uuid.UUID(int=number)}.jsonl")
        for peer, program in programs.items():
            environment = {"HOME": name, **_PEER_SETTINGS}
            seconds = _cpu_seconds([program, *_PEER_ARGUMENTS[peer]], home, environment)
            print(f"{peer} {' '.join(_PEER_ARGUMENTS[peer])}: {seconds:.1f} s", flush=True)


def _absolute(path: str) -> Path:
    # Not resolved, since a virtual environment's Python is a link.
    return Path(path).absolute()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="?", type=_absolute)
    parser.add_argument("--baseline", type=_absolute, help="the Python of another netlift")
    for peer in _PEER_ARGUMENTS:
        parser.add_argument(f"--{peer}", type=_absolute, help="its native program")
    args = parser.parse_args()
    programs = {peer: program for peer in _PEER_ARGUMENTS if (program := getattr(args, peer))}
    if programs and not args.logs:
        parser.error("the peers need LOGS")
    if CODING_LOGS[0].is_dir():
        _compare("one file", [_SMALL_FILE], args.baseline)
        _compare("real", CODING_LOGS, args.baseline)
    else:
        print("one file, real: skipped, since ../shared/logs is absent")
    if args.logs:
        _compare("LOGS", [args.logs], args.baseline)
    if programs:
        _run_peers(args.logs, programs)


if __name__ == "__main__":
    main()
