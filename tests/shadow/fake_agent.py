"""An agent for the tests: its model's name says how it behaves."""

import fcntl
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

model, notes = sys.argv[1], Path(sys.argv[2])
message = sys.stdin.read()
assert message == Path(os.environ["NETLIFT_PROMPT_FILE"]).read_text()
with (notes / "calls").open("a") as calls:
    calls.write(f"{model} {os.environ['NETLIFT_TASK_ID']} {os.environ['NETLIFT_TURN']}\n")

if model == "slow":
    lock = (notes / "child.lock").open("w")
    fcntl.flock(lock, fcntl.LOCK_EX)
    subprocess.Popen(["sleep", "60"], pass_fds=[lock.fileno()])
    time.sleep(60)
if (notes / f"{model}-is-down").exists():
    sys.exit(75)
if (interrupts := notes / f"{model}-interrupts").exists():
    # Not the parent's id: an orphan's parent is init.
    test_process = int(interrupts.read_text())
    interrupts.unlink()
    os.kill(test_process, signal.SIGTERM)
    time.sleep(60)

files = [each.name for each in Path().iterdir()]
print(f"found {files} and {Path('state.txt').read_text()!r}; was told {message}")
print(os.environ.get("AGENT_SAYS", ""))
print(os.environ.get("AGENT_SAYS", ""), file=sys.stderr)
if model == "good" or "easy" in message:
    Path("done").touch()
Path("state.txt").write_text("used")
