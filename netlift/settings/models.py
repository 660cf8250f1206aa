"""The [models] section of netlift.toml."""

from collections.abc import Mapping
from datetime import date
from typing import Annotated

import msgspec

from netlift.core.model_names import canonical_model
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


class Aliases(Section, frozen=True):
    aliases: tuple[str, ...]


def renamings(models: Mapping[str, ModelSettings]) -> dict[str, Aliases]:
    """The models that bear on any name. One that only has a price or a date renames nothing."""
    contested = {
        canonical_model(spelling, {})
        for name, model in models.items()
        if model.aliases or canonical_model(name, {}) != name
        for spelling in (name, *model.aliases)
    }
    return {
        name: Aliases(model.aliases)
        for name, model in models.items()
        if canonical_model(name, {}) in contested
    }


def check_aliases(models: Mapping[str, ModelSettings]) -> None:
    """Refuses a name that would stand for two models, whose sessions would all go to the first."""
    owners = {name: name for name in models}
    for name, model in models.items():
        for alias in model.aliases:
            if (owner := owners.setdefault(alias, name)) != name:
                raise ValueError(
                    f"models.{name}.aliases: {alias!r} already stands for the model {owner!r}. "
                    "Keep it for one of the two"
                )
