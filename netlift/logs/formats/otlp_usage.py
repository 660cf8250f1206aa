"""A span's tokens, in the spellings of each convention and library."""

from netlift.logs.formats.common.usage import Usage, tokens, usage_by_total
from netlift.logs.formats.langfuse_usage import read_usage_details
from netlift.logs.json_values import as_object, decoded
from netlift.logs.log_input import Record

# Where a span has several, the first wins.
_PREFIXES = ("gen_ai.usage.", "llm.token_count.", "ai.usage.", "llm.usage.")
# The rest of each key, in lower case and without `.`, `_`, `tokens` and `details`.
_INPUT = ("input", "prompt")
_OUTPUT = ("output", "completion")
_CACHED = (
    *("cachereadinput", "cacheread", "inputcached", "cachedinput", "cached", "promptcacheread"),
    *("inputcacheread", "promptcached", "cachedcontent"),
)
_WRITTEN = (
    *("cachecreationinput", "cachewriteinput", "cachecreation", "cachewrite", "promptcachewrite"),
    *("inputcachewrite", "inputcachecreation"),
)
_REASONING = (
    *("reasoningoutput", "reasoning", "outputreasoning", "completionreasoning", "thoughts"),
    "experimentalreasoning",
)


def span_usage(attributes: Record) -> Usage:
    if details := as_object(decoded(attributes.get("langfuse.observation.usage_details"))):
        return read_usage_details(details)
    counts: dict[str, int] = {}
    for prefix in _PREFIXES:
        for key, value in attributes.items():
            if key.startswith(prefix) and (number := tokens(value)) is not None:
                counts.setdefault(_plain(key.removeprefix(prefix)), number)

    def find(names: tuple[str, ...]) -> int | None:
        return next((counts[name] for name in names if name in counts), None)

    logged = Usage(find(_INPUT), find(_OUTPUT), find(_CACHED), find(_WRITTEN))
    return usage_by_total(logged, counts.get("total"), find(_REASONING))


def _plain(name: str) -> str:
    for noise in (".", "_", "tokens", "token", "details"):
        name = name.lower().replace(noise, "")
    return name
