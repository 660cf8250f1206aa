"""Token counts in the providers' spellings, with the meanings of core/event_columns.py."""

from typing import Any, NamedTuple

from netlift.logs.json_values import as_integer, as_object, first
from netlift.logs.values import count

_INPUT = ("prompt_tokens", "input_tokens", "promptTokenCount", "prompt_token_count")
_OUTPUT = ("completion_tokens", "output_tokens", "candidatesTokenCount", "candidates_token_count")
_CACHED = (
    *("cached_tokens", "cache_read_input_tokens", "cache_read_tokens", "prompt_cache_hit_tokens"),
    *("cachedContentTokenCount", "cached_content_token_count"),
)
_WRITTEN = ("cache_creation_input_tokens", "cache_write_tokens")


class Usage(NamedTuple):
    input: int | None = None
    output: int | None = None
    cached: int | None = None
    written: int | None = None


def tokens(*values: Any) -> int | None:
    """The sum of the counts that are there; None if none is."""
    counts = [found for value in values if (found := count(as_integer(value))) is not None]
    return sum(counts) if counts else None


def usage_including_cache(
    prompt: Any, output: Any, cached: Any = None, written: Any = None
) -> Usage:
    """Usage from a prompt count that includes the cache, unless it is too small to."""
    if (tokens(cached, written) or 0) > (tokens(prompt) or 0):
        return usage_excluding_cache(prompt, output, cached, written)
    return Usage(tokens(prompt), tokens(output), tokens(cached), tokens(written))


def usage_excluding_cache(fresh: Any, output: Any, cached: Any, written: Any) -> Usage:
    return Usage(tokens(fresh, cached, written), tokens(output), tokens(cached), tokens(written))


def read_usage(value: Any) -> Usage:
    """The `usage` of an OpenAI, Anthropic, Gemini or LiteLLM response."""
    usage = as_object(value)
    details = first(usage, "prompt_tokens_details", "input_tokens_details", "extra")
    facts = as_object(details) | {key: item for key, item in usage.items() if item is not None}
    is_anthropic = "prompt_tokens" not in usage and (
        "cache_read_input_tokens" in usage or "cache_creation_input_tokens" in usage
    )
    thoughts = first(usage, "thoughtsTokenCount", "thoughts_token_count")
    return (usage_excluding_cache if is_anthropic else usage_including_cache)(
        first(usage, *_INPUT),
        tokens(first(usage, *_OUTPUT), thoughts),
        first(facts, *_CACHED),
        first(facts, *_WRITTEN),
    )
