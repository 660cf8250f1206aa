"""The [models] section of netlift.toml."""

from datetime import date
from typing import Annotated

import msgspec

from netlift.settings.section import Section

_Price = Annotated[float, msgspec.Meta(ge=0)]


class Prices(Section, frozen=True):
    """Per million tokens, in one currency. Cache prices default to the input price.

    `cache_write_1h` defaults to twice that, as Anthropic charges, or to `cache_write` if higher.
    """

    input: _Price
    output: _Price
    cached_input: _Price | None = None
    cache_write: _Price | None = None
    cache_write_1h: _Price | None = None


class ModelSettings(Section, frozen=True):
    aliases: tuple[str, ...] = ()
    family: str | None = None
    released: date | None = None
    open_weights: bool = False
    prices: Prices | None = None
