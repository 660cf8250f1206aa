"""One name for each model, and what the [models] section of netlift.toml says about it."""

import re
from collections.abc import Mapping
from datetime import date
from typing import Annotated

import msgspec

from netlift.section import Section

_Price = Annotated[float, msgspec.Meta(ge=0)]

_BEDROCK_PREFIX = re.compile(
    r"^(?:(?:us|eu|apac|au|jp|global|us-gov)\.)?"
    r"(?:anthropic|amazon|meta|mistral|cohere|ai21|openai|qwen)\.(?=[a-z])"
)
_BEDROCK_FIRST_REVISION = re.compile(r"-v1(?::0)?$")
_ROUTING_SUFFIX = re.compile(r"(?::(?:free|nitro|floor|exacto|beta)|\[1m\])+$")
_VERTEX_DATE = re.compile(r"@(?=\d{8}$)")


class Prices(Section, frozen=True):
    """Per million tokens, in one currency. Cache prices default to the input price."""

    input: _Price
    output: _Price
    cached_input: _Price | None = None
    cache_write: _Price | None = None


class ModelSettings(Section, frozen=True):
    aliases: tuple[str, ...] = ()
    family: str | None = None
    released: date | None = None
    open_weights: bool = False
    prices: Prices | None = None


def canonical_model(logged: str, models: Mapping[str, ModelSettings]) -> str:
    """The name without its provider or routing. Dates and sizes stay: they tell siblings apart."""
    plain = _without_routing(logged)
    # An exact spelling wins, so that a team can keep two providers of one model apart.
    for wanted, spell in ((logged, str), (plain, _without_routing)):
        for name, settings in models.items():
            if wanted in map(spell, (name, *settings.aliases)):
                return name
    return plain


def _without_routing(logged: str) -> str:
    name = _ROUTING_SUFFIX.sub("", logged.strip().lower().rpartition("/")[2])
    name, is_bedrock = _BEDROCK_PREFIX.subn("", name)
    if is_bedrock:
        name = _BEDROCK_FIRST_REVISION.sub("", name)
    return _VERTEX_DATE.sub("-", name) or logged
