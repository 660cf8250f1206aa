"""Imports of large libraries, with the garbage collector kept out of them."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_imports() -> Iterator[None]:
    """Pauses the collector, and exempts all objects so far from it if a module was imported.

    Modules last as long as the process, so scanning their objects would free next to nothing.
    """
    was_enabled, modules = gc.isenabled(), len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > modules:
            gc.freeze()
        if was_enabled:
            gc.enable()
