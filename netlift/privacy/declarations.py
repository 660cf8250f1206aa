"""Rules for a quoted secret in code, where more than an equals sign parts it from its name."""

import re

from netlift.privacy import shapes, values
from netlift.privacy.rule import QUOTE, QUOTED, Candidate, Rule
from netlift.privacy.rule_sets import RuleSet

_NAME = r"(?i-u:passw(?:or)?d|secret|token|key)"
_TYPE = r"\[\d*\]| ?: ?[\w&\[\]|<>.?]+(?: \| None| str)?| As \w+| string| \{ get; (?:set; )?\}"
_WRAPPER = r"[bu@]|(?:SecretStr|Some|String::from|\[\]byte)\(|Field\((?:default=)?"
_LEADS_TO_VALUE = (
    rf"(?:{_TYPE}) ?= ?(?:{_WRAPPER})?| ?[:=] ?(?:{_WRAPPER})| (?:<-|\?=) "
    rf"|(?:{QUOTE}\])? [!=]==? "
)
_DECLARED = re.compile(rf"(?<![\w-])([\w-]+)(?:{_LEADS_TO_VALUE}){QUOTE}\Z", re.ASCII)
_SET = re.compile(rf"(?<![\w.-])([\w.-]+){QUOTE}, ?{QUOTE}\Z", re.ASCII)


def _is_declared_secret(found: Candidate) -> bool:
    named = _DECLARED.search(found.before)
    if named is None or not values.is_secret(named[1], found, is_shell_style=False):
        return False
    is_compared = re.search("[!=]=", named[0])
    return not is_compared or _looks_secret(found.value)


def _is_set_secret(found: Candidate) -> bool:
    named = _SET.search(found.before)
    if named is None or not values.is_secret(named[1], found, is_shell_style=False):
        return False
    return not found.value.startswith("-") and ("." in named[1] or _looks_secret(found.value))


def _looks_secret(value: str) -> bool:
    return shapes.may_be_secret(value) or values.holds_generated_word(value, shortest=16)


def _is_named_after(found: Candidate) -> bool:
    named = _NAME_AFTER.match(found.after)
    if named is None or not values.is_secret(named[1], found, is_shell_style=False):
        return False
    return _looks_secret(found.value)


_THEN_NAME = rf"(?:, ?for(?:HTTPHeaderField|Key): ?|,? (?:{QUOTE})?(?:name|key)(?:{QUOTE})?[:=] ?)"
_NAME_AFTER = re.compile(rf"{QUOTE}{_THEN_NAME}{QUOTE}([\w.-]+)")
# The value comes first in Swift's calls, and may in a tag or an object.
NAMED_AFTER = RuleSet(
    "forHTTPHeaderField|forKey|value",
    Rule(
        "secret",
        QUOTED,
        before=rf"\(|[vV]alue(?:{QUOTE})?[:=] ?",
        after=rf"{_THEN_NAME}{QUOTE}[\w.-]*{_NAME}{QUOTE}",
        accept=_is_named_after,
        may_be_quoted=True,
    ),
)

_SETTER = rf"(?:\.(?:put|set)\({QUOTE}[\w.-]*|{QUOTE}--[\w-]*){_NAME}{QUOTE}, ?"

RULES = RuleSet(
    rf"{_NAME}(?:{_LEADS_TO_VALUE}|{QUOTE}, ?){QUOTE}",
    Rule(
        "secret",
        QUOTED,
        before=rf"{_NAME}(?:{_LEADS_TO_VALUE})",
        accept=_is_declared_secret,
        may_be_quoted=True,
    ),
    # A setting by its name, or a flag in a list of arguments.
    Rule(
        "secret",
        QUOTED,
        before=_SETTER,
        accept=_is_set_secret,
        may_be_quoted=True,
    ),
)
