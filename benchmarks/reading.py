"""CPU time of `read_logs` beside a bare `json.loads` pass over the same files."""

import json
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.real_copies import CODING_LOGS, PUBLIC_LOGS
from netlift import read_logs
from netlift.logs.files import list_files

REPEATS = 7
NATIVE_SESSIONS = 5_000


def bare_pass(paths: Sequence[Path]) -> None:
    for path in paths:
        for file in list_files(str(path)):
            with Path(file.path).open("rb") as lines:
                for line in lines:
                    with suppress(ValueError):
                        json.loads(line)


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def compare(name: str, paths: Sequence[Path]) -> None:
    """The least of several turns each, taken in alternation, since noise only adds time."""
    turns = [
        (cpu_seconds(lambda: bare_pass(paths)), cpu_seconds(lambda: read_logs(*paths)))
        for _ in range(REPEATS)
    ]
    bare, ours = map(min, zip(*turns, strict=True))
    megabytes = sum(file.size for path in paths for file in list_files(str(path))) / 1e6
    print(
        f"{name}: {megabytes:.0f} MB, {read_logs(*paths).height:,} events; json.loads {bare:.3f} s,"
        f" read_logs {ours:.3f} s, ratio {ours / bare:.2f}"
    )


def write_native(path: Path) -> None:
    """Short records without ids: the most work for each byte."""
    start = datetime(2026, 3, 1, tzinfo=UTC)
    turn: list[dict[str, object]] = [
        {"role": "user", "text": "sort the invoices by due date and list the late ones"},
        {"role": "tool", "model": "m", "tool_name": "shell", "tool_input": "ls", "exit_code": 0},
        {"role": "assistant", "model": "m", "text": "Three are late.", "output_tokens": 40},
    ]
    with path.open("w") as file:
        for session in range(NATIVE_SESSIONS):
            for step, event in enumerate(turn * 4):
                when = start + timedelta(minutes=session, seconds=step)
                record = {"session_id": f"s{session}", "timestamp": when.isoformat(), **event}
                print(json.dumps(record), file=file)


def main() -> None:
    if sys.argv[1:]:
        compare("given logs", [Path(path) for path in sys.argv[1:]])
        return
    if PUBLIC_LOGS.is_dir():
        compare("Claude Code and Codex", CODING_LOGS)
    else:
        print("Claude Code and Codex: skipped, since ../shared/logs is absent")
    with tempfile.TemporaryDirectory() as folder:
        write_native(Path(folder) / "native.jsonl")
        compare("native", [Path(folder)])


if __name__ == "__main__":
    main()
