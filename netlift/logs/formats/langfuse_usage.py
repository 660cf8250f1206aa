"""Langfuse's `usage_details`, in its exports and in the spans that its SDKs send."""

import re

from netlift.logs.formats.common.usage import Usage, read_usage, tokens, usage_including_cache
from netlift.logs.json_values import first
from netlift.logs.log_input import Record

_CACHED = re.compile(r"cache_?read|cached", re.IGNORECASE)
_WRITTEN = re.compile(r"cache_?(?:creation|write)|ephemeral", re.IGNORECASE)


def read_usage_details(details: Record) -> Usage:
    """Each kind is counted apart, unless `total` shows that input and output hold the rest."""
    if "prompt_tokens" in details and "total_tokens" in details:
        return read_usage(details)
    prompt = tokens(first(details, "input", "input_tokens", "prompt_tokens", "promptTokens"))
    output = tokens(first(details, "output", "output_tokens", "completion_tokens"))
    cached = tokens(*(value for name, value in details.items() if _CACHED.search(name)))
    written = tokens(*(value for name, value in details.items() if _WRITTEN.search(name)))
    if tokens(first(details, "total", "total_tokens")) != tokens(prompt, output):
        prompt = tokens(prompt, cached, written)
        output = tokens(output, *(value for name, value in details.items() if "reasoning" in name))
    usage = usage_including_cache(prompt, output, cached, written)
    for_an_hour = (value for name, value in details.items() if "_1h" in name)
    usage = usage._replace(written_1h=tokens(*for_an_hour))
    return usage if any(usage) else Usage()
