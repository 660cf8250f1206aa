"""Chooses where Arrow gets its memory."""

import os
import sys


def use_system_allocator() -> None:
    """Takes effect if Arrow is not yet imported, and in the processes that this one starts.

    On Linux, Arrow's own allocator asks for huge pages, which the kernel must clear each time. It
    also keeps what it frees from Python and DuckDB.
    """
    if sys.platform == "linux":
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
