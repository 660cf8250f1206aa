"""Reads labels back from a CSV file that has been through a spreadsheet."""

import csv
import io
import unicodedata
from collections.abc import Collection, Iterator
from pathlib import Path

from netlift.core.errors import InputError
from netlift.core.intents import INTENTS
from netlift.core.user_files import read_text

SHEET_COLUMNS = ("turn", "earlier_prompt", "agent_said", "user_said", "label")
_SEPARATORS = ",;\t|"


def parse_intent(answer: str) -> str | None:
    """An intent from its name, in any case, or from its number in the guide."""
    word = unicodedata.normalize("NFKC", answer).strip().rstrip(".").lower()
    for number, intent in enumerate(INTENTS, start=1):
        if word in (intent, str(number), f"{number}.0"):
            return intent
    return None


def read_sheet(path: Path, known_turns: Collection[str]) -> dict[str, str]:
    """The label of each `turn`; rows with none are skipped. One bad row refuses the file."""
    labels: dict[str, str] = {}
    for row, turn, answer in _answers(path):
        where = f"{path}, row {row}"
        intent = parse_intent(answer)
        # The cells are not quoted back: in a shifted row they would be a session's text.
        if turn not in known_turns:
            raise InputError(
                f"{where}: `turn` names no turn that was drawn in this home. Restore the cell, "
                "or delete the row if its session is gone. Nothing was imported."
            )
        if intent is None:
            raise InputError(
                f"{where}: `label` must be empty or one of {', '.join(INTENTS)}. "
                "Nothing was imported."
            )
        if labels.setdefault(turn, intent) != intent:
            raise InputError(f"{where}: an earlier row gives {turn} another label. Keep one.")
    if not labels:
        raise InputError(f"{path}: the `label` column is empty. Fill it in and save as CSV.")
    return labels


def _answers(path: Path) -> Iterator[tuple[int, str, str]]:
    """The row number, turn and label of each row below the header that has a label."""
    text = read_text(path, encodings=())
    for separator in _SEPARATORS:
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True
        )
        try:
            rows = [[cell.strip().lower() for cell in row] for row in reader]
        except csv.Error:
            continue
        header = next((row for row in rows if "turn" in row and "label" in row), None)
        if header is None:
            continue
        if header.count("label") > 1:
            raise InputError(f"{path}: two columns are named `label`. Keep one.")
        start = rows.index(header) + 1
        for number, row in enumerate(rows[start:], start=start + 1):
            cells = dict(zip(header, row, strict=False))
            if cells.get("label") and row != header:
                yield number, cells.get("turn", ""), cells["label"]
        return
    raise InputError(
        f"{path}: no header with the columns `turn` and `label`. "
        "Use a file from netlift label --export, saved as CSV."
    )
