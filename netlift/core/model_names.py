"""One name for each model, however providers and gateways spell it."""

import re
from collections.abc import Mapping
from typing import Protocol

_BEDROCK_PREFIX = re.compile(
    r"^(?:(?:us|eu|apac|au|jp|global|us-gov)\.)?"
    r"(?:anthropic|amazon|meta|mistral|cohere|ai21|openai|qwen)\.(?=[a-z])"
)
_BEDROCK_FIRST_REVISION = re.compile(r"-v1(?::0)?$")
_ROUTING_SUFFIX = re.compile(r"(?::(?:free|nitro|floor|exacto|beta)|\[1m\])+$")
_VERTEX_DATE = re.compile(r"@(?=\d{8}$)")


class HasAliases(Protocol):
    @property
    def aliases(self) -> tuple[str, ...]: ...


def canonical_model(logged: str, models: Mapping[str, HasAliases]) -> str:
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
