"""Frames that the days and stages of one process have in common."""

from collections.abc import Callable, Hashable

import polars as pl

# Polars' estimate leaves out the view of each string, and what each column costs when empty.
_CELL_BYTES, _COLUMN_BYTES = 16, 512


class FrameCache:
    """Holds the latest frames up to a size. Days are built in order, so the oldest go first."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes, self._bytes = max_bytes, 0
        self._frames: dict[Hashable, tuple[pl.DataFrame, int]] = {}

    def get(self, key: Hashable, make: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        frame = self.find(key)
        if frame is None:
            self.keep(key, frame := make())
        return frame

    def find(self, key: Hashable) -> pl.DataFrame | None:
        return self._frames[key][0] if key in self._frames else None

    def keep(self, key: Hashable, frame: pl.DataFrame) -> None:
        """Replaces the key's frame. One that would take over half the room is not kept."""
        size = int(frame.estimated_size())
        size += frame.width * (frame.height * _CELL_BYTES + _COLUMN_BYTES)
        self.take(key)
        if 2 * size > self._max_bytes:
            return
        self._frames[key] = frame, size
        self._bytes += size
        while self._bytes > self._max_bytes:
            self.take(next(iter(self._frames)))

    def take(self, key: Hashable) -> pl.DataFrame | None:
        frame, size = self._frames.pop(key, (None, 0))
        self._bytes -= size
        return frame
