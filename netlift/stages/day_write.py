"""The staged write of one day, and the note that its file carries."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

import polars as pl

from netlift.core.fingerprints import digest
from netlift.stages.stored_days import keep_staged
from netlift.warehouse.footers import FINGERPRINT_NOTE
from netlift.warehouse.staged_write import StagedWrite

_EVENTS = "events"


class DayNote(NamedTuple):
    fingerprint: str
    # Of `events`: a digest of each model's name, by which a price is known to bear on the day.
    models: frozenset[str] = frozenset()

    @classmethod
    def parse(cls, text: str) -> Self:
        fingerprint, *models = text.split(" ")
        return cls(fingerprint, frozenset(models))

    def names(self, model: str) -> bool:
        return digest(model) in self.models


@dataclass
class DayWrite(StagedWrite):
    _models: set[str] = field(default_factory=set)

    def write(self, frame: pl.DataFrame, group_rows: int | None = None) -> None:
        super().write(frame, group_rows)
        if self.table.name == _EVENTS:
            self._models.update(map(digest, frame["model"].unique()))
        # Events are not kept, since they hold on to the text of their dropped copies.
        elif self.files:
            keep_staged(self.files[0], frame if frame.height == self.rows_out else None)

    def finish(self, fingerprint: str) -> None:
        if not self.files:
            self.write(self.table.empty())
        self.end_file({FINGERPRINT_NOTE: " ".join([fingerprint, *sorted(self._models)])})
