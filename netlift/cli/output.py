"""Printing. Text from logs stays text: no markup, terminal escape or spreadsheet formula."""

import csv
import re
import sys
import textwrap
from collections.abc import Collection, Iterable, Sequence
from typing import TextIO

import msgspec
import polars as pl
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_UNWRAPPED_WIDTH = 10_000


def printable(text: str) -> str:
    """The text with control characters spelled out, in an encoding that the terminal has."""
    spelled = _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
    encoding = sys.stdout.encoding or "utf-8"
    return spelled.encode(encoding, "backslashreplace").decode(encoding)


def show(text: str = "") -> None:
    """A line of the result, on standard output."""
    print(printable(text))


def say(text: str) -> None:
    """Progress or a warning, on standard error."""
    print(printable(text), file=sys.stderr)


def show_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], *, right: Collection[int] = ()
) -> None:
    """An aligned table; `right` holds the indexes of the columns of numbers."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, title in enumerate(header):
        table.add_column(
            Text(printable(title)), justify="right" if index in right else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else _UNWRAPPED_WIDTH).print(table)


def show_frame(frame: pl.DataFrame, output_format: str) -> None:
    if output_format == "json":
        sys.stdout.flush()
        encoded = msgspec.json.Encoder(decimal_format="number").encode(frame.to_dicts())
        sys.stdout.buffer.write(encoded + b"\n")
    elif output_format == "csv":
        write_csv(frame, sys.stdout)
    else:
        numbers = [index for index, dtype in enumerate(frame.dtypes) if dtype.is_numeric()]
        rows = ([_cell(value) for value in row] for row in frame.iter_rows())
        show_table(frame.columns, rows, right=numbers)


def write_csv(frame: pl.DataFrame, out: TextIO) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    writer = csv.writer(out, lineterminator="\n")
    for row in (frame.columns, *frame.iter_rows()):
        writer.writerow(_csv_cell(value) for value in row)


def _csv_cell(value: object) -> object:
    if isinstance(value, list | dict):
        return msgspec.json.encode(value).decode()
    if isinstance(value, str):
        return printable(f"'{value}" if value.startswith(_FORMULA_STARTS) else value)
    return value


def _cell(value: object) -> str:
    if isinstance(value, list | dict):
        return msgspec.json.encode(value).decode()
    if isinstance(value, float):
        return str(round(value, 6) if abs(value) >= 1e-3 else float(f"{value:.3g}"))
    return "" if value is None else str(value)


def paragraph(text: str, bullet: str = "") -> None:
    indents = {"initial_indent": bullet, "subsequent_indent": " " * len(bullet)}
    show(textwrap.fill(text, 100, break_on_hyphens=False, **indents))  # type: ignore[arg-type]
