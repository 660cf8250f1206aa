"""Rules for a literal that code hashes, signs with or encodes, or sends to a password prompt."""

import re

from netlift.privacy import shapes, values
from netlift.privacy.rule import NEWLINE, QUOTE, QUOTED, REST_OF_LINE, Candidate, Rule
from netlift.privacy.rule_sets import RuleSet


def _is_literal(found: Candidate) -> bool:
    value = found.value
    is_variable = values.is_placeholder(value) or re.search(r"\$[{(]|\{\w+\}", value)
    return len(value) >= 6 and not is_variable and not values.is_common_word(value)


def _looks_secret(found: Candidate) -> bool:
    return _is_literal(found) and (shapes.may_be_secret(found.value) or shapes.is_hex(found.value))


def _is_password_argument(found: Candidate) -> bool:
    if re.fullmatch(r"[a-z]{8,}", found.value):
        return shapes.is_gibberish(found.value)
    return "." not in found.value and " " not in found.value and _looks_secret(found)


_HASHES = (
    r"(?i-u:(?:bcrypt|argon2|scrypt|pbkdf2|pwd_context|passwordencoder)\w*|hash:)[.:]"
    r"(?i-u:hash|compare|verify|checkpw|make|encode|generatefrompassword)\w*\((?:b|\[\]byte\()?"
)
_SIGNS = r"(?i-u:jwt\.(?:sign|verify|encode|decode))\((?:\{[^{}]*\}|[\w.]+), ?(?:key=)?b?"
_TAKES_A_KEY = (
    rf"createHmac\({QUOTE}\w+{QUOTE}, ?|(?:HMAC\d+|hmac\.new|hmacShaKeyFor|SecretKeySpec)\(b?"
    r"|SecurityKey\([\w.]+GetBytes\(|CookieStore\(\[\]byte\("
)
_TAKES_A_LOGIN = r"(?:[aA]uth|Credentials?|AuthProvider|UserPassword)(?: = )?\("
_ENCODES = r"(?:btoa|Buffer\.from|b64encode|base64_encode|strict_encode64)\(b?"

WORDS = r"argon2|pbkdf2|Hash::|btoa\(|Buffer\.from|encode(?:64)?\(|CookieStore"
ARGUMENTS = RuleSet(
    rf"{_HASHES}|(?i-u:jwt)\.|{_ENCODES}|{_TAKES_A_KEY}|{_TAKES_A_LOGIN}",
    Rule(
        "password",
        QUOTED,
        before=f"{_HASHES}|{_SIGNS}|{_TAKES_A_KEY}",
        accept=_is_literal,
        may_be_quoted=True,
    ),
    # The argument after a login.
    Rule(
        "password",
        QUOTED,
        before=rf"""{_TAKES_A_LOGIN}(?:[\w.@"'\\\[\]-]+, ?){{1,2}}""",
        accept=_is_password_argument,
        may_be_quoted=True,
    ),
    # The login of HTTP's basic authentication.
    Rule(
        "password",
        r"""[^\s"'`\\]+""",
        before=rf"{_ENCODES}{QUOTE}[\w.@\[\]-]*:",
        after=QUOTE,
        accept=_looks_secret,
    ),
)

_SENDS = r"(?:send(?:line)?(?: --)? |(?:send(?:line)?|write)\(b?)"
_ANSWER = r"""[^\s"'`\\]+"""
# The scripts of expect and its like.
ANSWERS = RuleSet(
    r"send(?:line)?[ (]|write\(",
    Rule(
        "password",
        _ANSWER,
        before=rf"(?:expect|read_until|waitfor){REST_OF_LINE}?ass(?:word|phrase){REST_OF_LINE}?"
        rf"(?:{NEWLINE}[\w\t .]*?)?{_SENDS}{QUOTE}",
        accept=_is_literal,
    ),
    Rule(
        "password",
        _ANSWER,
        before=_SENDS + QUOTE,
        after=rf"(?:\\+[rn])?{QUOTE}\)?;? +(?:#|//) (?:\w+ ){{0,2}}password",
        accept=_looks_secret,
    ),
)
