"""Spares CPython from mapping and unmapping memory for the frames of calls.

It keeps frames in chunks of 16 KB, and frees a chunk as soon as its first frame returns. A loop
that calls across a chunk's edge thus makes two system calls and a page fault each time round, which
comes to 50,000 times in the shortest run. No setting changes the size.
"""

from collections.abc import Callable
from typing import TypeVar

_Result = TypeVar("_Result")
_SLOTS = 2**15


def with_roomy_stack(call: Callable[[], _Result]) -> _Result:
    """Calls from a frame of just over 256 KB, whose chunk has as much again for those below it."""

    def caller() -> _Result:
        return call()

    caller.__code__ = caller.__code__.replace(co_stacksize=_SLOTS)
    return caller()
