"""Token counts in the providers' spellings, with the meanings of core/event_columns.py."""

from typing import Any, NamedTuple

from netlift.logs.json_values import as_integer, as_object, first
from netlift.logs.values import count

_INPUT = (
    *("prompt_tokens", "input_tokens", "promptTokenCount", "prompt_token_count"),
    *("inputTokens", "promptTokens"),
)
_OUTPUT = (
    *("completion_tokens", "output_tokens", "candidatesTokenCount", "candidates_token_count"),
    *("outputTokens", "completionTokens"),
)
_TOTAL = ("total_tokens", "totalTokens", "totalTokenCount", "total_token_count")
# Anthropic and Bedrock count these beside the input.
_CACHED_APART = ("cache_read_input_tokens", "cacheReadInputTokens")
_WRITTEN_APART = ("cache_creation_input_tokens", "cacheWriteInputTokens")
_CACHED = (
    *("cached_tokens", *_CACHED_APART, "cache_read_tokens", "prompt_cache_hit_tokens"),
    *("cachedContentTokenCount", "cached_content_token_count", "cache_read", "cacheReadTokens"),
    *("cachedInputTokens", "cached_input_tokens"),
)
_WRITTEN = (
    *(*_WRITTEN_APART, "cache_write_tokens", "cacheWriteTokens", "cache_creation_tokens"),
    "cache_creation",
)
_WRITTEN_BY_LIFETIME = ("ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens")
_REASONING = ("reasoning_tokens", "reasoningTokens", "reasoning")
# Gemini counts these beside the output, and beside the input.
_THOUGHTS = ("thoughtsTokenCount", "thoughts_token_count")
_TOOL_PROMPT = ("toolUsePromptTokenCount", "tool_use_prompt_token_count")
_DETAILS = (
    *("extra", "prompt_tokens_details", "input_tokens_details", "input_token_details"),
    *("inputTokenDetails", "completion_tokens_details", "output_tokens_details"),
    *("output_token_details", "outputTokenDetails"),
)
_PLAIN_KEYS = frozenset({"prompt_tokens", "completion_tokens", "total_tokens", *_DETAILS})


class Usage(NamedTuple):
    input: int | None = None
    output: int | None = None
    cached: int | None = None
    written: int | None = None
    # The part of `written` that is kept for an hour.
    written_1h: int | None = None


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


def usage_by_total(
    counts: Usage, total: Any, reasoning: Any = None, *, is_cache_apart: bool = False
) -> Usage:
    """Usage from counts as logged. Their total shows whether cache and reasoning lie apart."""
    cache, thought = tokens(counts.cached, counts.written) or 0, tokens(reasoning) or 0
    gap = (tokens(total) or 0) - (tokens(counts.input, counts.output) or 0)
    is_cache_apart = is_cache_apart or (gap in (cache, cache + thought) and gap != thought)
    usage = (usage_excluding_cache if is_cache_apart else usage_including_cache)(*counts[:4])
    rest = (tokens(total) or 0) - (tokens(usage.input, usage.output) or 0)
    is_apart = rest >= thought if tokens(total) else thought > (usage.output or 0)
    return usage._replace(output=tokens(usage.output, thought)) if thought and is_apart else usage


def read_usage(value: Any) -> Usage:
    """The `usage` of an OpenAI, Anthropic, Gemini, Bedrock, LangChain or LiteLLM response."""
    usage = {key: item for key, item in as_object(value).items() if item is not None}
    if not usage:
        return Usage()
    facts = {name: n for key in _DETAILS for name, n in as_object(usage.get(key)).items()} | usage
    written = tokens(first(facts, *_WRITTEN))
    counts = Usage(
        tokens(first(usage, *_INPUT), first(usage, *_TOOL_PROMPT)),
        tokens(first(usage, *_OUTPUT)),
        tokens(first(facts, *_CACHED)),
        written or tokens(written, *map(facts.get, _WRITTEN_BY_LIFETIME)),
    )
    total, reasoning = tokens(first(usage, *_TOTAL)), first(facts, *_REASONING, *_THOUGHTS)
    if not total and (thoughts := first(usage, *_THOUGHTS)):
        total = tokens(counts.input, counts.output, thoughts)
    elif total and reasoning is None and "prompt_tokens" in usage and usage.keys() <= _PLAIN_KEYS:
        # Gemini's OpenAI-style API shows its thinking only in the total.
        reasoning = total - (tokens(counts.input, counts.output) or 0)
    is_apart = "prompt_tokens" not in usage and first(usage, *_CACHED_APART, *_WRITTEN_APART)
    found = usage_by_total(counts, total, reasoning, is_cache_apart=bool(is_apart))
    lifetimes = as_object(first(facts, "cache_creation", "cache_creation_token_details")) or facts
    return found._replace(written_1h=tokens(lifetimes.get("ephemeral_1h_input_tokens")))
