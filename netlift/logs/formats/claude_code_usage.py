"""The tokens of one of Claude Code's API calls, and of the calls that the server made within it."""

from collections.abc import Sequence

from netlift.logs.event import Event
from netlift.logs.formats.claude_code_rows import CacheWrites, Usage
from netlift.logs.values import count

# Steps on another model count like a subagent's, so that they are no change of model.
_HELPERS = {"advisor_message": "advisor", "message": "declined"}


def prompt_tokens(usage: Usage | None) -> int | None:
    if usage is None or (fresh := count(usage.input_tokens)) is None:
        return None
    cached = count(usage.cache_read_input_tokens) or 0
    return fresh + cached + (count(usage.cache_creation_input_tokens) or 0)


def first_prompt_tokens(usage: Usage | None) -> int | None:
    """The size of the first prompt, which every row of a call agrees on."""
    if usage and isinstance(usage.iterations, list) and len(usage.iterations) > 1:
        return prompt_tokens(usage.iterations[0])
    return prompt_tokens(usage)


def has_less_output(usage: Usage, other: Usage | None) -> bool:
    return (count(usage.output_tokens) or 0) < (count(other and other.output_tokens) or 0)


def split_steps(usage: Usage) -> tuple[list[Usage], list[Usage]]:
    """The steps that made the reply, and the others: compaction, advice, a declined attempt."""
    steps = usage.iterations if isinstance(usage.iterations, list) else []
    if not steps or (len(steps) == 1 and steps[0].type in ("message", None)):
        return [usage], []
    fallback = next((step.model for step in steps if step.type == "fallback_message"), None)
    own: list[Usage] = []
    others: list[Usage] = []
    for step in steps:
        is_reply = step.type in ("message", "fallback_message", None)
        is_declined = fallback and step.model and step.model != fallback
        (own if is_reply and not is_declined else others).append(step)
    return own or [usage], others


def helper_of(step: Usage) -> str | None:
    return _HELPERS.get(step.type or "")


def record_usage(event: Event, steps: Sequence[Usage]) -> None:
    for step in steps:
        writes = step.cache_creation
        hour = writes.ephemeral_1h_input_tokens if isinstance(writes, CacheWrites) else None
        event.input_tokens = _plus(event.input_tokens, prompt_tokens(step))
        event.output_tokens = _plus(event.output_tokens, count(step.output_tokens))
        event.cached_tokens = _plus(event.cached_tokens, count(step.cache_read_input_tokens))
        written = count(step.cache_creation_input_tokens)
        event.cache_write_tokens = _plus(event.cache_write_tokens, written)
        event.cache_write_1h_tokens = _plus(event.cache_write_1h_tokens, count(hour))


def _plus(total: int | None, more: int | None) -> int | None:
    return more if total is None else total + (more or 0)
