"""Frames that the days of one run have in common, as neighbouring windows do."""

from collections.abc import Callable, Hashable

import polars as pl

_MAX_BYTES = 32 * 2**20


class FrameCache:
    """Holds the latest frames up to a size. Days are built in order, so the oldest go first."""

    def __init__(self) -> None:
        self._frames: dict[Hashable, pl.DataFrame] = {}
        self._bytes = 0.0

    def get(self, key: Hashable, make: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        if key in self._frames:
            return self._frames[key]
        frame = self._frames[key] = make()
        self._bytes += frame.estimated_size()
        while self._bytes > _MAX_BYTES:
            self._bytes -= self._frames.pop(next(iter(self._frames))).estimated_size()
        return frame
