"""Times and numbers as people and spreadsheets write them."""

import math
import re
import unicodedata
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

from netlift.logs.values import UNDATED, parse_time

_NO_VALUE = frozenset({"", "null", "none", "nan", "na", "n/a", "#n/a", "<na>", "nat", "\\n", "-"})
_NUMERIC_DATE = re.compile(r"(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?!\d)")
_SPELLED_DATE = re.compile(r"\d{4}[/.-]\d\d?[/.-]\d|[A-Za-z]{3}.*\d{4}|\d-[A-Za-z]{3}-\d\d")
_SECONDS = re.compile(r":\d\d:\d\d|^[\d.,eE+]{9,}$|T\d{6}")
_CLOCK_WITHOUT_SECONDS = re.compile(r"(?<![\d:+-])\d\d?:\d\d(?![\d:])")
_GMT_OFFSET = re.compile(r"(?:GMT|UTC)(?=[+-]\d)| ?\(.*\)$|\[.*\]$")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?:,\d\d)*([,.])\d{3}(?:\1\d{3})*")
_NUMERIC_TIME = re.compile(r"\d+[.,]\d+|\d{5}|\d{1,3}(?:[, ]\d{3}){3,}")
# As a spreadsheet shows a long number, with the time of day rounded away.
_ROUNDED_EPOCH = re.compile(r"\d[.,]\d{1,5}E\+\d+")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_SPREADSHEET_DAYS = (36_526, 73_050)  # the years 2000 to 2099
# CST, IST and BST each stand for several zones, so they are not here.
_ZONE_HOURS = {"UTC": 0, "GMT": 0, "Z": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9} | {
    "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip


def is_no_value(value: object) -> bool:
    """Whether a cell that should not hold free text stands for nothing."""
    if isinstance(value, str):
        return value.strip().lower() in _NO_VALUE
    return isinstance(value, float) and math.isnan(value)


def read_number(value: object, *, is_whole: bool, decimal_mark: str) -> float:
    """A number in any usual spelling, else ValueError.

    `is_whole` settles what 1,234 and 1.234 mean; otherwise `decimal_mark` does.
    """
    if isinstance(value, int | float | Decimal):
        return value if isinstance(value, int) else float(value)
    if not isinstance(value, str):
        raise ValueError
    text = re.sub(r"[\s'’]", "", unicodedata.normalize("NFKC", value)).replace("\u2212", "-")
    if text.endswith("%"):
        return read_number(text[:-1], is_whole=False, decimal_mark=decimal_mark) / 100
    grouped = _GROUPED.fullmatch(text)
    if grouped and (is_whole or grouped[1] != decimal_mark or text.count(grouped[1]) > 1):
        return int(re.sub("[,.]", "", text))
    if "," in text and "." in text:
        text = text.replace("," if text.rfind(",") < text.rfind(".") else ".", "")
    return float(text.replace(",", "."))


def date_order_of(value: object) -> str | None:
    """The order of day and month, where this value shows it."""
    found = _NUMERIC_DATE.match(value.strip()) if isinstance(value, str) else None
    if not found:
        return None
    if int(found[3]) > 12:
        return "month-first"
    return "day-first" if int(found[1]) > 12 or found[2] == "." else None


def read_time(value: object, file_date_order: Callable[[], str]) -> datetime:
    """A time in any usual spelling, else ValueError. `file_date_order` settles 01/02/2026."""
    if isinstance(value, date) and not isinstance(value, datetime):
        return datetime.combine(value, time(), UTC)
    if isinstance(value, str):
        value = unicodedata.normalize("NFKC", value).strip().lstrip("'")
        if _NUMERIC_TIME.fullmatch(value):
            value = read_number(value, is_whole=False, decimal_mark=",")
        elif _ROUNDED_EPOCH.fullmatch(value):
            raise ValueError
        elif value.startswith("0000-00-00"):
            return _SPREADSHEET_EPOCH
    if isinstance(value, Decimal):
        value = float(value)
    if isinstance(value, int | float) and _SPREADSHEET_DAYS[0] <= value < _SPREADSHEET_DAYS[1]:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(value * 86_400))
    if parsed := parse_time(value):
        return parsed
    if isinstance(value, int | float) and value < 0:
        return _SPREADSHEET_EPOCH
    if not isinstance(value, str):
        raise ValueError
    return _read_written_time(value, file_date_order)


def has_seconds(value: object) -> bool:
    """Whether a time is written finely enough that two events rarely share it by chance."""
    if isinstance(value, str):
        is_coarse = _CLOCK_WITHOUT_SECONDS.search(value) or ":" not in value
        return bool(_SECONDS.search(value)) or not is_coarse
    return isinstance(value, datetime | int | float)


def _read_written_time(text: str, file_date_order: Callable[[], str]) -> datetime:
    from dateutil import parser

    if found := _NUMERIC_DATE.match(text):
        day, month, year = int(found[1]), int(found[3]), int(found[4])
        if day != month and (date_order_of(text) or file_date_order()) == "month-first":
            day, month = month, day
        text = f"{date(year if year > 99 else 2000 + year, month, day)}{text[found.end() :]}"
    elif not _SPELLED_DATE.search(text):
        raise ValueError
    text = _GMT_OFFSET.sub("", text[:80])
    if parsed := parse_time(text):
        return parsed
    try:
        written: datetime = parser.parse(text, default=UNDATED, tzinfos=_zone)
    except OverflowError:
        raise ValueError from None
    return written


def _zone(name: str | None, offset: int | None) -> int:
    if offset is not None or name is None:
        return offset or 0
    if name not in _ZONE_HOURS:
        raise ValueError
    return _ZONE_HOURS[name] * 3600
