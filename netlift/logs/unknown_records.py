"""Counts of the records that a reader did not understand, by their type."""

import re
from collections import Counter
from collections.abc import Mapping

from netlift.core.formatting import count_of

_OTHER_TYPE = "other"
# A type is stored and shown, so it must look like a programmer's name and not like content.
_TYPE_NAME = re.compile(r"[A-Za-z]{1,32}\d?(?:[_./:-]{1,2}[A-Za-z]{1,24}\d?){0,6}")
_MOST_TYPES = 50
_TYPES_SHOWN = 3
# Agents add kinds of bookkeeping all the time, so a few are no sign of misreading.
_MANY_RECORDS = 5
_MANY_SHARE = 0.1
_MOST_SHARE = 0.5


def count_unknown(counts: Counter[str], record_type: object) -> None:
    is_name = isinstance(record_type, str) and _TYPE_NAME.fullmatch(record_type)
    has_room = len(counts) < _MOST_TYPES or (is_name and record_type in counts)
    counts[str(record_type) if is_name and has_room else _OTHER_TYPE] += 1


def _are_many(unknown: Mapping[str, int], records: int) -> bool:
    """Whether a file holds so many unknown records that its sessions may be misread."""
    total = sum(unknown.values())
    least = min(max(_MANY_RECORDS, _MANY_SHARE * records), _MOST_SHARE * records)
    return total > 0 and total >= least


def _warning(format_name: str, unknown: Counter[str], files: int) -> str:
    types = [f"{name}: {count:,}" for name, count in unknown.most_common(_TYPES_SHOWN)]
    types += ["..."] * (len(unknown) > _TYPES_SHOWN)
    return (
        f"the {format_name} reader did not understand {count_of(unknown.total(), 'record')} in "
        f"{count_of(files, 'file')} ({', '.join(types)}), so turns or tokens may be missing. "
        "The format may be newer than this version of netlift."
    )


class UnknownRecords:
    """Adds up, by format, the unknown records of the files that hold many."""

    def __init__(self) -> None:
        self._types: dict[str, Counter[str]] = {}
        self._files: Counter[str] = Counter()

    def add_file(self, format_name: str, unknown: Mapping[str, int], records: int) -> None:
        if _are_many(unknown, records):
            self._types.setdefault(format_name, Counter()).update(unknown)
            self._files[format_name] += 1

    def warnings(self) -> list[str]:
        return [
            _warning(name, types, self._files[name]) for name, types in sorted(self._types.items())
        ]
