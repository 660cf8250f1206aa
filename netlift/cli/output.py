"""Printing. Text from logs stays text: no markup, terminal escape or spreadsheet formula."""

import csv
import sys
import textwrap
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, TextIO

import msgspec

from netlift.core.formatting import UNPRINTABLE

if TYPE_CHECKING:
    import polars as pl

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_UNWRAPPED_WIDTH = 10_000


def _printable(text: str) -> str:
    """The text with control characters spelled out, in an encoding that the terminal has."""
    spelled = UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
    encoding = sys.stdout.encoding or "utf-8"
    return spelled.encode(encoding, "backslashreplace").decode(encoding)


def show(text: str = "") -> None:
    """Prints a line of the result, on standard output."""
    print(_printable(text))


def say(*lines: str) -> None:
    """Prints progress or warnings, on standard error."""
    for line in lines:
        print(_printable(line), file=sys.stderr)


def show_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], *, right: Collection[int] = ()
) -> None:
    """An aligned table; `right` holds the indexes of the columns of numbers."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, title in enumerate(header):
        table.add_column(
            Text(_printable(title)), justify="right" if index in right else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(_printable(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else _UNWRAPPED_WIDTH).print(table)


def show_frame(frame: "pl.DataFrame", output_format: str) -> None:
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


def write_csv(frame: "pl.DataFrame", out: TextIO) -> None:
    """Writes the frame. Text that a spreadsheet would run as a formula gets an apostrophe."""
    writer = csv.writer(out, lineterminator="\n")
    for row in (frame.columns, *frame.iter_rows()):
        writer.writerow(_csv_cell(value) for value in row)


def _csv_cell(value: object) -> object:
    if isinstance(value, list | tuple | dict):
        return msgspec.json.encode(value).decode()
    if isinstance(value, str):
        return _printable(f"'{value}" if value.startswith(_FORMULA_STARTS) else value)
    return value


def _cell(value: object) -> str:
    if isinstance(value, list | tuple | dict):
        return msgspec.json.encode(value).decode()
    if isinstance(value, float):
        return str(round(value, 6) if abs(value) >= 1e-3 else float(f"{value:.3g}"))
    return "" if value is None else str(value)


def paragraph(text: str, bullet: str = "") -> None:
    wrapper = textwrap.TextWrapper(100, bullet, " " * len(bullet), break_on_hyphens=False)
    show(wrapper.fill(text))
