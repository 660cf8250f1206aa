"""One name for each model, however providers and gateways spell it."""

import re
from collections.abc import Mapping
from typing import Protocol

# As Pydantic AI, LangChain and SAP write a provider. Ollama's `name:tag` must not match.
_PROVIDER_PREFIX = re.compile(
    r"^(?:(?:openai|anthropic|azure|bedrock|google|gateway|groq|openrouter|ollama|xai|together"
    r"|fireworks|litellm)(?:[_-][a-z]+)*:(?=[a-z])|[a-z]+--"
    r"|(?:cerebras|cohere|deepseek|gemini|grok|mistralai|moonshotai|sambanova):(?=[a-z]+[-\d])"
    r"|mistral:(?=[a-z-]*stral))"
)
_BEDROCK_PREFIX = re.compile(
    r"^(?:(?:us|eu|apac|au|jp|ca|in|global|us-gov)\.)?"
    r"(?:(?:anthropic|amazon|meta|mistral|cohere|ai21|openai|qwen|google|xai|zai|moonshot(?:ai)?"
    r"|minimax|nvidia|writer|twelvelabs)\.(?=[a-z])|(?=deepseek\.[a-z]))"
)
_BEDROCK_FIRST_REVISION = re.compile(r"-v1(?::0)?$|-1:0$")
_BEDROCK_CONTEXT_SIZE = re.compile(r"(?<=:\d):\d+k$")
# The clouds call it the second version, which its date says already.
_SECOND_SONNET = re.compile(r"(?<=^claude-3-5-sonnet)(?:-v2-20241022|-20241022-v2:0)$")
_DATABRICKS_PREFIX = re.compile(r"^(?:databricks-|system\.ai\.)")
_ROUTING_SUFFIX = re.compile(r"(?::(?:free|nitro|floor|exacto|beta)|\[1m\]|@default|-maas)+$")
_VERTEX_DATE = re.compile(r"@(?=\d{8}$)")
_CLAUDE_VERSION_FIRST = re.compile(r"^claude-([4-9](?:-\d)?)-(opus|sonnet|haiku)\b")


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
    route, _, name = logged.strip().lower().rpartition("/")
    name = _ROUTING_SUFFIX.sub("", _PROVIDER_PREFIX.sub("", name))
    name, is_bedrock = _BEDROCK_PREFIX.subn("", name)
    if is_bedrock or name.endswith("-v1:0"):
        # Bedrock's deepseek.v3 is version 3.1.
        name = name.replace("deepseek.v3-", "deepseek.v3.1-").replace("deepseek.", "deepseek-")
        name = _BEDROCK_FIRST_REVISION.sub("", _BEDROCK_CONTEXT_SIZE.sub("", name))
    # Databricks and Fireworks allow no dot in a version.
    name, is_databricks = _DATABRICKS_PREFIX.subn("", name)
    if is_databricks:
        name = re.sub(r"^((?:gpt|gemini)-\d)-(?=\d\b)", r"\1.", name)
    if "fireworks" in route:
        name = re.sub(r"(?<=\d)p(?=\d)", ".", name)
    name = _SECOND_SONNET.sub("-20241022", _VERTEX_DATE.sub("-", name))
    return _as_anthropic_spells(name) or logged


def _as_anthropic_spells(name: str) -> str:
    """`claude-sonnet-4-5`, which gateways also write `claude-sonnet-4.5` or `claude-4.5-sonnet`."""
    if not name.startswith(("claude-", "claude_")):
        return name
    name = re.sub(r"(?<=[-_][3-9])\.(?=\d)|_", "-", name)
    return _CLAUDE_VERSION_FIRST.sub(r"claude-\2-\1", name)
