"""Masks the names of models and their makers, so that a judge cannot favour one."""

from collections.abc import Iterable

import polars as pl

MASK = "[MODEL]"

_FAMILIES = (
    r"anthropic|openai|chatgpt|gpt|claude|opus|sonnet|haiku|codex|gemini|gemma|copilot|llama|"
    r"mistral|mixtral|codestral|devstral|magistral|qwen|qwq|deepseek|grok|kimi|glm|minimax|"
    r"nemotron|o[134]-(?:mini|pro|preview)"
)
_VARIANTS = r"code|coder|mini|nano|pro|max|flash|lite|turbo|instruct|chat|thinking|preview|oss"
_VERSION = r"[vrkm]?\d+(?:\.\d+)*[a-z]?"
# With its variants and versions, as in "Claude Opus 4.5 (1M context)" or "qwen3-coder:30b".
# Boundaries are ASCII, so that a name is also found within Chinese or Japanese text.
_KNOWN_NAME = (
    rf"(?i)(?-u:\b)(?:{_FAMILIES})(?:{_VERSION})?"
    rf"(?:[-_ :](?:{_FAMILIES}|{_VARIANTS}|{_VERSION}))*(?-u:\b)(?: \(\w+ context\))?"
)
# These are seldom part of another word, so are also masked in names such as CLAUDE_PROJECT_DIR.
_ANYWHERE = r"(?i)(?-u:\b)anthropic|openai|chatgpt|claude|gemini|deepseek|qwen|(?-u:\b)codex"
_MIN_NAME_CHARACTERS = 2


def without_model_names(text: pl.Expr, names: Iterable[str] = ()) -> pl.Expr:
    """The text with the well-known families masked, and these names too."""
    longest_first = sorted({*names}, key=lambda name: (-len(name), name))
    own = [pl.escape_regex(name) for name in longest_first if len(name) >= _MIN_NAME_CHARACTERS]
    if own:
        text = text.str.replace_all(
            rf"(?i)(?-u:\b{{start-half}})(?:{'|'.join(own)})(?-u:\b{{end-half}})", MASK
        )
    return text.str.replace_all(_KNOWN_NAME, MASK).str.replace_all(_ANYWHERE, MASK)
