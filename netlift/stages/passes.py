"""Computes the rows of several small days in one call, since a query costs more than a small day.

Each day is still counted, written, audited and published on its own.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date

import polars as pl

from netlift.core.errors import NetliftError
from netlift.stages.stage import DayContext
from netlift.warehouse.damage import sanitized_errors

# Gives a day's input in chunks. A chunk has a frame for each table, of the same whole sittings.
Read = Callable[[DayContext], Iterable[Sequence[pl.DataFrame]]]
# Takes the frames of a chunk, and gives rows that have a `day`.
Compute = Callable[..., pl.DataFrame]


def computed_chunks(
    context: DayContext, read: Read, compute: Compute
) -> Iterator[list[pl.DataFrame]]:
    """Each chunk of the day's input, followed by the rows that `compute` makes of it.

    `compute` may be given several days at once, so a sitting's rows must follow from that sitting
    alone. If it fails on them, each day is tried alone, and only those at fault are blocked.
    """
    if shared := context.shared_pass:
        if contexts := shared.take_contexts():
            with suppress(NetliftError, OSError), sanitized_errors():
                shared.results = _compute_together(contexts, read, compute)
        if result := shared.results.pop(context.day, None):
            yield result
            return
    for chunk in read(context):
        yield [*chunk, compute(*chunk)]


def _compute_together(
    contexts: Sequence[DayContext], read: Read, compute: Compute
) -> dict[date, list[pl.DataFrame]]:
    inputs = {each.day: _concatenated(read(each)) for each in contexts}
    rows = compute(*_concatenated(inputs.values()))
    by_day = rows.partition_by("day", as_dict=True)
    results = {day: [*chunk, by_day.pop((day,), rows.clear())] for day, chunk in inputs.items()}
    # A row with a wrong day must reach the gate of the day that made it.
    return {} if by_day else results


def _concatenated(chunks: Iterable[Sequence[pl.DataFrame]]) -> list[pl.DataFrame]:
    return [pl.concat(frames, rechunk=True) for frames in zip(*chunks, strict=True)]
