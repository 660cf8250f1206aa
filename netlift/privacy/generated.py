"""Rules for generated passwords, which may hold any quote, bracket or separator.

No character ends such a value for sure. So these take all up to the next space, end it where the
rest reads as the text around a value, and mask it if it looks drawn at random.
"""

import re
from collections.abc import Iterator

from netlift.privacy import shapes
from netlift.privacy.rule import COLOUR, QUOTE, Candidate, Rule
from netlift.privacy.rule_sets import RuleSet

_LONGEST = 200
_OPENING = re.compile(r"""\\*["'`]""")
_BREAK = rf"(?:\Z|(?<!\\)(?:\\r)?\\n|{COLOUR}|</[A-Za-z][\w:.-]{{2,}}>)"
_NEXT_FIELD = r"""(?:[,;&]\\*["']?[A-Za-z][a-z_]{2,}[A-Za-z_]*\\*["']?[:=]|,\\*"\w+\\*":)"""
_AFTER_QUOTE = rf"""(?:[)\]}},;.]|\\*["']|/?>){{0,6}}(?:{_BREAK}|{_NEXT_FIELD})"""
_QUOTED_QUOTE = r"""\\*"'\\*"'|\\+''"""  # as a shell writes one inside single quotes
_END_OF_BARE = re.compile(rf"""{_BREAK}|(?:\\*"[\]}}]*)?{_NEXT_FIELD}|\\*"[\]}}]+,?\Z""")
# An earlier mask may have covered only the start of a password.
_MASK = re.compile(r"\[(?:SECRET|PASSWORD|EMAIL)\]")
_HOST = re.compile(r"@(?:[\w.-]+|\[[\w:]+\]|\$\{?\w+\}?)(?=\Z|[:/?,)\\\"'`\x1b])")


def _is_scrambled(value: str) -> bool:
    return shapes.is_scrambled(_MASK.sub("", value))


def _assigned_password(found: Candidate) -> Iterator[tuple[int, int]]:
    run = found.value[:_LONGEST]
    if re.match(r"""r?\W{0,3}\^(?:\(\?|\[[Aa0]-)""", run):
        return  # a regular expression
    if re.search(r"\.[a-z]{1,4}:\Z", found.before) and re.match(r"\d+[:-]", run):
        return  # a file's name and a line's number
    if opening := _OPENING.match(run):
        ends = re.finditer(
            rf"{re.escape(opening[0])}(?!{_QUOTED_QUOTE})(?={_AFTER_QUOTE})", run[opening.end() :]
        )
        for closing in ends:
            start, end = opening.end(), opening.end() + closing.start()
            if _is_scrambled(run[start:end]):
                yield start, end
                return
            if _MASK.fullmatch(run[start:end]) or not run[start:end]:
                return
    for closing in _END_OF_BARE.finditer(run):
        value = run[: closing.start()]
        if re.search(r"""["'][^"']*\Z""", found.before) and value.endswith(('"', "'")):
            value = value[:-1].rstrip("\\")
        if _is_scrambled(value):
            yield 0, len(value)
        # A generated password may hold what reads as an escaped line end, but is not this short.
        if len(value) >= 8:
            return


def _password_in_url(found: Candidate) -> Iterator[tuple[int, int]]:
    run = found.value[:_LONGEST]
    run = re.split(r"\w://", run)[0]
    is_port = re.match(r"\d{2,5}(?:/[\w@.-]*(?:[/?]|\Z)|\\n)", run)
    for host in reversed(list(_HOST.finditer(run))):
        if not is_port and _is_scrambled(run[: host.start()]):
            yield 0, host.start()
            return


_NAME = r"(?i-u:pass(?:word|wd|phrase)?|pwd|secret(?:[_-]?key)?)(?:[._-][A-Za-z]+)*"
_LABEL = rf"{_NAME}(?:{QUOTE})?\]?(?: ?(?::=|=>) | = |: |=|:|>)"
_FLAG = r"(?:--pass(?:word|phrase)?|(?i-u:password) (?:is|to)) "

ASSIGNED = RuleSet(
    rf"{_LABEL}|{_FLAG}",
    Rule("secret", r"[!-~]{8,}", before=rf"{_LABEL}|{_FLAG}", locate=_assigned_password),
)
IN_COMMANDS = RuleSet(
    r"(?:mysql|mariadb|sshpass).* -p|://\S*@",
    Rule(
        "password",
        r"[!-~]{8,}",
        before=r"(?:mysql|mariadb)[\w =.-]* -p|sshpass -p ",
        locate=_assigned_password,
    ),
    Rule(
        "password",
        r"[!-~]{8,}@[!-~]+",
        before=r"""[a-zA-Z0-9]://[^\s/:"'`\\<>]*:""",
        locate=_password_in_url,
    ),
    rough=" -p|@",
)
