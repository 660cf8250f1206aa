"""What a home has read, and the files and days that wait or are held up."""

from dataclasses import dataclass
from functools import cached_property

from netlift.intake.inbox import waiting_batches
from netlift.intake.ingest import is_index_due, unread_files
from netlift.intake.ledger import FileState, LedgerEntry, load_ledger
from netlift.intake.lost_parts import loss_lines
from netlift.intake.part_files import stored_part_files
from netlift.intake.sources import load_sources, source_exists
from netlift.intake.summary import IntakeSummary, files_in_state
from netlift.stages.plan import PendingDay, Plan
from netlift.warehouse.home import Home


@dataclass(frozen=True)
class Status:
    """Each part is read when it is first asked for."""

    home: Home

    @cached_property
    def intake(self) -> IntakeSummary:
        return IntakeSummary(self.home)

    @cached_property
    def plan(self) -> Plan:
        return Plan(self.home)

    @cached_property
    def pending(self) -> list[PendingDay]:
        return self.plan.pending()

    @cached_property
    def loss(self) -> list[str]:
        """What is missing from the durable record, and what to do; empty if nothing is."""
        return list(loss_lines(self.home))

    def sources(self) -> dict[str, bool]:
        """Each registered path, and whether it still exists."""
        return {source.path: source_exists(source.path) for source in load_sources(self.home)}

    def has_input(self) -> bool:
        home = self.home
        return bool(
            load_sources(home) or stored_part_files(home) or waiting_batches(home) or self.loss
        )

    def files(self, state: FileState) -> list[LedgerEntry]:
        return files_in_state(self.home, state)

    def unread_files(self) -> int:
        """Counts the new or changed files, apart from those that are held back."""
        ledger = load_ledger(self.home)
        held = {id_ for id_, entry in ledger.files.items() if entry.state == "held back"}
        return sum(file.file_id not in held for file in unread_files(self.home, ledger))

    def waiting_batches(self) -> int:
        return len(waiting_batches(self.home))

    def is_index_due(self) -> bool:
        return is_index_due(self.home)
