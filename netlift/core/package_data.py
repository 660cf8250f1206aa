"""The TOML files that ship inside netlift."""

from importlib.resources import files
from typing import TypeVar

import msgspec

Shape = TypeVar("Shape")


def load_toml(path: str, shape: type[Shape]) -> Shape:
    return msgspec.toml.decode(files("netlift").joinpath(path).read_bytes(), type=shape)
