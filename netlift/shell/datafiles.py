"""Loads the rules and program lists in data/."""

from importlib.resources import files
from typing import TypeVar

import msgspec

Shape = TypeVar("Shape")


def load_data(name: str, shape: type[Shape]) -> Shape:
    text = (files("netlift.shell") / "data" / f"{name}.toml").read_bytes()
    return msgspec.toml.decode(text, type=shape)
