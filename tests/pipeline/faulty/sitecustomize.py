"""On the PYTHONPATH, plants a fault in every process's `tasks` while the file $FAULT names one."""

import os
import signal
from pathlib import Path

from netlift.warehouse.staged_write import StagedWrite

write = StagedWrite.write


def faulty_write(output, rows, *options):
    fault = Path(os.environ["FAULT"])
    if output.table.name == "tasks" and fault.exists():
        kind, day = fault.read_text().split()
        if str(rows["day"][0]) == day:
            if kind == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            if kind == "crash":
                raise ZeroDivisionError
            rows = rows.vstack(rows)
    write(output, rows, *options)


StagedWrite.write = faulty_write
