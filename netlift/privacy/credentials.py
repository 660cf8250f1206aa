"""Secrets that are known by where they stand: assignments, flags, headers, URLs and speech."""

import re

from netlift.privacy import values
from netlift.privacy.rule import COLOUR, QUOTE, QUOTED, Found, Rule, RuleSet

# A value without quotes is printable ASCII, less the characters that end it in code or a shell.
_BARE = r"""[!-~&&[^"'`\\,;&|<>(){}\[\]=:]][!-~&&[^"'`\\,;&|<>(){}\[\]]]*"""
_VALUE = rf"{QUOTED}|{_BARE}"
_SPACE = rf"(?:[ \t]|{COLOUR})*"
_PASSWORD = r"pass(?:word|wd|phrase|code|wort)?|pwd|pw"
_SECRET_NAME = (
    rf"(?i-u:(?:{_PASSWORD}|secret|token|key|credentials?|auth|sig|signature|sessionid|sessid)"
    r"(?:[_-]?(?:\d|base|b64|value|prod|production|dev|staging|live|test|old|new|confirmation))?)"
)
_ASSIGNS = (
    rf"(?:{QUOTE})?\]?\*{{0,2}}{_SPACE}(?:: ?(?:str|string|String) ?=|:=|=>|[:=：])(?:\*\* )?"
)

_NAME_AT_END = re.compile(
    r"""([\w.-]+)\\*["'`]?\]?\**\s*(?:: ?\w+ ?(?==))?(:=|=>|[:=：,>]|\s)(?:\*\* )?\s*\\*["'`“「]?\Z""",
    re.ASCII,
)
_NOISE = re.compile(rf"{COLOUR}|\\[nrt]")


def _is_assigned_secret(found: Found) -> bool:
    named = _NAME_AT_END.search(_NOISE.sub(" ", found.before)[-64:])
    if named is None:
        return False
    is_spaced = named[0].rstrip("\\\"'`").endswith(" ")
    return values.is_secret(named[1], found, is_tight=named[2] == "=" and not is_spaced)


def _is_flag_secret(found: Found) -> bool:
    named = _NAME_AT_END.search(found.before[-64:])
    if named is None or found.value.startswith("-") or values.is_common_word(found.value):
        return False
    return values.is_secret(named[1], found, is_tight=True)


def _is_literal(found: Found) -> bool:
    return not values.is_placeholder(found.value)


def _is_header_secret(found: Found) -> bool:
    return _is_literal(found) and values.looks_generated(found.value, shortest=8)


def _is_cookie(found: Found) -> bool:
    return "${" not in found.value and _is_literal(found._replace(value=found.value.split("=")[1]))


def _is_spoken_secret(found: Found) -> bool:
    if not _is_literal(found) or values.is_code(found):
        return False
    if not re.search(
        r"(?i)pass|pwd|\bpw|\bpin\b|contrase|senha|пароль|[密パ비]", found.before[-60:]
    ):
        return values.holds_generated_word(found.value, shortest=12)
    return values.is_spoken_password(found)


_ARGUMENTS = r"(?: [^\n|;&]{0,200}?)?"
_COOKIE = r"""[\w.%-]+=[!-~&&[^"'`\\;]]+"""
_SPOKEN_VALUE = rf"""{QUOTED}|[!-~&&[^"'`\\<\[(]][!-~&&[^"'`\\]]*[!-~&&[^"'`\\.,;:)\]}}]]"""

ASSIGNMENTS = RuleSet(
    rf"{_SECRET_NAME}{_ASSIGNS}",
    Rule(
        "secret",
        rf"{QUOTED}|{_BARE}(?:&[\w!@#$%^*+?~-]+)*",
        before=_SECRET_NAME + _ASSIGNS + _SPACE,
        after=r"""$|[^\w!@#$%^*+?~=-]""",
        accept=_is_assigned_secret,
        may_be_quoted=True,
    ),
)
COMMANDS = RuleSet(
    rf"(?:--|ENV |set |setx )[\w-]*{_SECRET_NAME} |{_SECRET_NAME}(?:>|{QUOTE},)|requirepass|masterauth"
    r"|(?:store|key)pass | -[pPawub]|--user|pass:|(?i-u:identified |password |bearer|authorization|cookie)"
    r"|:\\?/\\?/\S*@",
    Rule(
        "secret",
        _VALUE,
        before=rf"--[\w-]*{_SECRET_NAME} +|\b(?:ENV|set|setx) \w*{_SECRET_NAME} +"
        rf"|<\w*{_SECRET_NAME}>|(?:define|setenv|setProperty)\({QUOTE}[\w.]*{_SECRET_NAME}{QUOTE}, ?"
        rf"|\b(?:login \S+ password|requirepass|masterauth) +| -(?:store|key)pass +",
        accept=_is_flag_secret,
        may_be_quoted=True,
    ),
    Rule(
        "password",
        _VALUE,
        before=rf"(?:mysql|mariadb)[a-z-]*{_ARGUMENTS} -p|sshpass -p ?"
        rf"|(?:(?:docker|podman|az|oc|registry) login|mongo[a-z]*){_ARGUMENTS} -p +"
        rf"|redis-cli{_ARGUMENTS} -a +|(?:sqlcmd|zip){_ARGUMENTS} -P +"
        rf"|ldap[a-z]+{_ARGUMENTS} -w +| -pass(?:in|out)? pass:"
        rf"|(?:curl|wget){_ARGUMENTS} (?:-u ?|--user[ =])(?:{QUOTE})?[\w.@+\[\]-]+:"
        r"|(?i-u:identified (?:with \w+ )?by|(?:with|encrypted|login) password) +",
        accept=lambda found: _is_literal(found) and not values.is_sql_prose(found),
        may_be_quoted=True,
    ),
    Rule(
        "password",
        r"""[^\s/"'`\\<>]+|[A-Za-z][^\s"'`\\<>@]*[^\s/"'`\\<>@]""",
        before=r"""[a-zA-Z0-9]:(?://|\\/\\/)[^\s/:"'`\\<>]*:""",
        after=r"@[\w\[$<{]",
        accept=_is_literal,
    ),
    Rule("secret", r"[\w-]{20,}", before="://", after=r"@\w", accept=_is_header_secret),
    Rule(
        "secret",
        r"[\w.~+/=|:-]{7,}[\w+/=-]",
        before=rf"(?:(?i-u:bearer)|(?i-u:authorization){_ASSIGNS}{_SPACE}(?:{QUOTE})?[\w-]+) +"
        rf"{_SPACE}|(?i-u:authorization){_ASSIGNS}{_SPACE}(?:{QUOTE})?",
        accept=_is_header_secret,
    ),
    Rule(
        "cookie",
        rf"{_COOKIE}(?:; ?{_COOKIE})*",
        before=rf"(?:(?i-u:cookie)(?:{QUOTE})?:|--cookie|curl{_ARGUMENTS} -b){_SPACE}(?:{QUOTE})?",
        accept=_is_cookie,
    ),
)
SPOKEN_PASSWORD = Rule(
    "password",
    _SPOKEN_VALUE,
    before=r"(?:(?i-u:pass(?:word|wd|phrase|code|wort)|\bpwd?|\bpin(?: code)?|secret|token|key)"
    r"(?: (?:for|of|to|on) (?:[\w.@'\[\]-]+ ){0,3}?[\w.@'\[\]-]+)?"
    r"(?:'s| is| was| ist| to| should be| will be|:)(?: now| still| just| set to| changed to)?:? +"
    r"|(?i-u:pass(?:word|phrase|code)|\bpw) +"
    r"|(?:密码|密碼|パスワード|비밀번호)(?:是|为|は|는)?[:：]? *"
    r"|(?i:contraseña|senha|mot de passe|пароль)(?: es| é| est| ?:)? +)",
    accept=_is_spoken_secret,
    may_be_quoted=True,
)

# Kubernetes and its like put a variable's name and its value in two fields.
NAMED_VALUE = Rule(
    "secret",
    _VALUE,
    before=r"(?:PASSWORD|PASSWD|SECRET|TOKEN|API_KEY|SECRET_KEY|ACCESS_KEY)"
    rf"(?:{QUOTE})?,?(?:\s|\\n)+(?:{QUOTE})?[vV]alue(?:{QUOTE})?[:=] ?",
    accept=_is_literal,
    may_be_quoted=True,
)
