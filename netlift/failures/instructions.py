"""Finds what a person's pushback would teach an agent: a known habit, or a rule that they state."""

import re
from functools import cache

import msgspec

from netlift.core.package_data import load_toml

_FEW_WORDS = r"(?:[^.!?]|\.\w){0,40}?"
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\s-+\s")
_LEAD_IN = re.compile(r"(?i)(?:(?:no|nope|oh|ok|okay|also|and|but|please|again|hm+|wait)\b\W*)*")
_STANDING_RULE = re.compile(
    r"(?i)(?:(?:you|we) (?:should|must) )?(?:always|never|don.?t ever) "
    # "Always fails" and "never mind" are no rules.
    r"(?!mind\b|\w+(?:[^su]s|\w\wing|[^e]ed)\b)"
    r"|.*\b(?:from now on|going forward)"
    # Later in a sentence, as in "might be needed in the future, so ...", it is about the code.
    r"|(?:\w+,? )?in (?:the )?future,"
)
_DIRECTIVE = re.compile(
    r"(?i)(?:don.?t|do not|stop \w+ing|(?:(?:you|we) (?:should|must) (?:be )?|we )?us(?:e|ing))\b"
)
_RULE_WORDS = range(3, 26)


class _Instruction(msgspec.Struct, forbid_unknown_fields=True):
    text: str
    patterns: list[str]


@cache
def _instructions() -> dict[str, re.Pattern[str]]:
    listed = load_toml("failures/instructions.toml", dict[str, list[_Instruction]])["instruction"]
    return {
        each.text: re.compile("|".join(each.patterns).replace("~", _FEW_WORDS), re.IGNORECASE)
        for each in listed
    }


def known_instruction(text: str) -> str | None:
    """The line of instructions.toml that would have prevented this pushback."""
    return next((line for line, pattern in _instructions().items() if pattern.search(text)), None)


def stated_rule(text: str) -> str | None:
    """The sentence that says what to use or not to do, a standing rule before any other."""
    sentences = (_LEAD_IN.sub("", each, count=1) for each in _SENTENCE_END.split(text))
    short = [each for each in sentences if len(each.split()) in _RULE_WORDS and each[-1] != "?"]
    rules = [each for each in short if is_standing_rule(each) or _DIRECTIVE.match(each)]
    return max(rules, key=is_standing_rule, default=None)


def is_standing_rule(sentence: str) -> bool:
    """Whether it is meant for all later work, as "never amend commits" is."""
    return bool(_STANDING_RULE.match(sentence))
