"""The files and days that a gate is holding back."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from netlift.core.fingerprints import digest
from netlift.intake.lost_parts import lost_part_files
from netlift.intake.part_files import part_file_key
from netlift.intake.summary import files_in_state
from netlift.stages.plan import Plan
from netlift.warehouse.home import Home


@dataclass(frozen=True)
class Failure:
    """A gate or a step that failed. Its message names checks and counts, never values."""

    id: str
    message: str
    # The day of the data, or of the run; None for a file, whose days are unknown.
    day: date | None = None


def failed_gates(home: Home, plan: Plan) -> Iterator[Failure]:
    for part in lost_part_files(home):
        message = f"{part_file_key(part)} is missing from the durable record. See netlift status."
        yield Failure(f"missing-{part}", message)
    for file in files_in_state(home, "held back"):
        message = f"The gate held back {file.source}: {file.reason}"
        yield Failure(f"held-back-{digest(file.source)}", message)
    for pending in plan.pending():
        if pending.is_blocked:
            message = f"{pending.day} is blocked at {pending.stage}: {pending.reason}"
            yield Failure(f"{pending.day}-blocked-{pending.stage}", message, pending.day)
