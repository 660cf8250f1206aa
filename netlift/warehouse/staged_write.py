"""Write, audit, publish: a table's next version, in temporary files, with its row counts."""

import uuid
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq

from netlift.core.contract import Table
from netlift.privacy.audit import count_surviving_secrets
from netlift.settings.privacy import PrivacySettings

# With fewer in a row group, a dictionary for each column costs time and saves next to nothing.
_MIN_ROWS_FOR_DICTIONARIES = 3_000


@dataclass
class StagedWrite:
    """The gate requires `rows_in` to equal `rows_out` plus `dropped`, and each fault to be 0."""

    table: Table
    folder: Path
    privacy: PrivacySettings
    files: list[Path] = field(default_factory=list)
    rows_in: int = 0
    rows_out: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    faults: Counter[str] = field(default_factory=Counter)
    _writer: pq.ParquetWriter | None = None

    def write(self, frame: pl.DataFrame, group_rows: int | None = None) -> None:
        """Add the frame as one row group by default. A frame with a secret is only counted."""
        self.rows_out += frame.height
        secrets = count_secrets(frame, self.table, self.privacy)
        self.faults["surviving secrets"] += secrets
        if secrets:
            return
        rows = frame.to_arrow(compat_level=pl.CompatLevel.oldest())
        group_rows = min(group_rows or frame.height, frame.height)
        if self._writer is None:
            self.files.append(self.folder / f"{uuid.uuid4().hex}.parquet")
            self._writer = pq.ParquetWriter(
                self.files[-1],
                rows.schema,
                compression="zstd",
                use_dictionary=group_rows >= _MIN_ROWS_FOR_DICTIONARIES,
                write_page_checksum=True,
                # The least and greatest of long texts would swell the footer.
                write_statistics=[name for name, kind in frame.schema.items() if kind != pl.String],
            )
        if frame.height:
            self._writer.write_table(rows, row_group_size=group_rows)

    def end_file(self, notes: Mapping[str, str] | None = None) -> None:
        """Close the file, with the notes in its footer. The next write begins another."""
        if self._writer is not None:
            self._writer.add_key_value_metadata(dict(notes or {}))
            self._writer.close()
            self._writer = None


def count_secrets(frame: pl.DataFrame, table: Table, privacy: PrivacySettings) -> int:
    texts = [
        frame[name].drop_nulls().unique()
        for name, column in table.columns.items()
        if column.is_log_text and frame.schema.get(name) == pl.String
    ]
    return count_surviving_secrets(pl.concat(texts), privacy) if texts else 0


# Gives the checks that each staged write failed, with counts and never values. Empty is a pass.
Audit = Callable[[Sequence[StagedWrite]], list[list[str]]]


@dataclass(frozen=True)
class StageResult:
    """What a stage did, for the run's record."""

    failures: Sequence[str] = ()
    rows: int = 0
    counts: Mapping[str, int] = field(default_factory=dict)
