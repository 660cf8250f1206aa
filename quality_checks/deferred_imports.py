"""Spares the import of large modules that a library names at its top but that the gate never uses.

The standard `LazyLoader` will not do, since a plain `import` statement already sets it off.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any


class _StandIn(ModuleType):
    """Imports the real module once one of its names is used."""

    def __getattr__(self, name: str) -> Any:
        # `__path__` is asked for on the way to a submodule.
        if name.startswith("__") and name != "__path__":
            raise AttributeError(name)
        self.withdraw()
        return getattr(import_module(self.__name__), name)

    def withdraw(self) -> None:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]


@contextmanager
def deferred_imports(*names: str) -> Iterator[None]:
    """Code imported within gets stand-ins for these modules. Later code gets the real ones."""
    stand_ins = [_StandIn(name) for name in names if name not in sys.modules]
    sys.modules.update({each.__name__: each for each in stand_ins})
    try:
        yield
    finally:
        for each in stand_ins:
            each.withdraw()
