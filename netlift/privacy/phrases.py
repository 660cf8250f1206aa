"""Rules for secrets of several words or groups: app passwords, seed phrases and backup codes."""

import re
from collections.abc import Iterator

from netlift.privacy import values
from netlift.privacy.prose import is_word_list
from netlift.privacy.rule import NEWLINE, QUOTE, REST_OF_LINE, START, Candidate, Rule, in_any_case
from netlift.privacy.rule_sets import RuleSet

# One less than a wallet makes, since another rule may have masked the first word.
_SHORTEST_SEED = 11
# Hardly a sentence lacks all of these, and no wallet's word list (BIP 39) has them.
_GLUE = frozenset("the and for with from your should are was not but its which".split())  # noqa: SIM905
_FOUR_LETTER_WORDS = frozenset(
    """back code data done each even flow form help kind link made make more most need once over
    page some such sure take test than them they time user want well were work""".split()  # noqa: SIM905
)


def _seed_phrases(found: Candidate) -> Iterator[tuple[int, int]]:
    words = list(re.finditer(r"(?<!\\)[a-z]+|(?<=\\n)[a-z]+", found.value))
    run: list[re.Match[str]] = []
    for word in [*words, None]:
        if word and word[0] not in _GLUE:
            run.append(word)
            continue
        common = sum(values.is_common_word(each[0]) for each in run)
        if len(run) >= _SHORTEST_SEED and common * 3 < len(run):
            yield run[0].start(), run[-1].end()
        run = []


def _is_app_password(found: Candidate) -> bool:
    groups = re.split("[ -]", found.value.split("] ")[-1])
    words = sum(values.is_common_word(each) or each in _FOUR_LETTER_WORDS for each in groups)
    if words > 1 or len(set(groups)) == 1 or "xxxx" in groups or "".join(groups).isdigit():
        return False
    is_assigned = re.search(
        r"""(?i)(?:pass\w*\W{0,3}[:=]|password is|, )\s*\\*["'`]?\Z""", found.before
    )
    return bool(is_assigned) or not all(
        re.fullmatch(r"(?=.*[aeiouy])[a-ik-pr-wy]+", g) for g in groups
    )


def _is_not_a_command(value: str) -> bool:
    """Whether its second word is no program, as it is in `DB_PASSWORD=... make test`."""
    return value.split()[1] not in _PROGRAMS and not values.is_placeholder(value)


_SEED = (
    f"(?:{in_any_case('mnemonic', 'seed', 'phrase', 'wallet')}"
    "|(?:[Rr]ecovery|[Bb]ackup|12|24) words)"
)
_NUMBER = r"(?:\d{1,2}[.):] ?)?"
_SEED_WORDS = rf"[a-z]{{3,8}}(?:(?:,? +|{NEWLINE} *){_NUMBER}[a-z]{{3,8}}\b){{10,}}"
_OTHER_LABELS = r"_PASS|_PW| pw |pass:|pass=|secret=|SECRET=|\.login\(|curl -u"
_APP_PASSWORD = rf"(?:{in_any_case('password', 'passwd', 'pwd')}|{_OTHER_LABELS})"
# The mask is what earlier rules made of the first group.
_GROUPS = (
    r"(?:[A-Za-z0-9]{4}|\[SECRET\]|\[PASSWORD\])(?: [A-Za-z0-9]{4}){5}"
    r"|(?:[a-z]{4}|\[SECRET\])(?: [a-z]{4}){3}|[a-z]{4}(?:-[a-z]{4}){3}"
)
_ONE_TIME = in_any_case("2fa ", "totp", "mfa ", "setup key")
_CODES = f"(?:(?:{in_any_case('backup', 'recovery')})[ _-]?(?i-u:codes?)|scratch codes?)"
_CODE = r"[A-Za-z0-9]{4,5}[ -]?[A-Za-z0-9]{4,6}(?:-[A-Za-z0-9]{4,6})*"


def _backup_codes(found: Candidate) -> Iterator[tuple[int, int]]:
    codes = re.finditer(rf"(?:(?<=\\n)|(?<![\w\\])){_CODE}\b", found.value)
    return (code.span() for code in codes if re.search(r"\d", code[0]))


RULES = RuleSet(
    # Few enough plain strings for the regex engine's fastest search.
    "nemonic|NEMONIC|hrase|HRASE|allet|ALLET|assw|ASSW|ackup|ACKUP|ecovery|ECOVERY|cratch co"
    f"|{in_any_case('seed', 'pwd')}|{_ONE_TIME}| words|{_OTHER_LABELS}",
    Rule(
        "secret",
        _SEED_WORDS,
        before=rf"{_SEED}{REST_OF_LINE}?(?:\b|(?:{NEWLINE}[ `]*)+{_NUMBER})",
        locate=_seed_phrases,
    ),
    Rule(
        "password",
        _GROUPS,
        before=rf"""{_APP_PASSWORD}(?::(?:{NEWLINE})+|{REST_OF_LINE}?[ "'`=:>])?""",
        after=r"$|[^\w-]",
        accept=_is_app_password,
    ),
    RuleSet(
        "app password",
        Rule(
            "password",
            _GROUPS,
            before=START,
            after=rf"(?:{QUOTE})? (?:is|as) (?:\w+ ){{0,2}}app password",
            accept=_is_app_password,
        ),
    ),
    # BitLocker's recovery key.
    Rule("secret", r"\d{6}(?:-\d{6}){7}", before=r"(?:[Rr]ecovery|RECOVERY)(?s:.)*?\b"),
    # The seed of one-time passwords, as sites show it for typing.
    Rule(
        "secret",
        r"[A-Z2-7]{4}(?: [A-Z2-7]{4}){3,}|[a-z2-7]{4}(?: [a-z2-7]{4}){7}",
        before=rf"(?:{_ONE_TIME}){REST_OF_LINE}?\b",
    ),
    Rule(
        "secret",
        rf"{_CODE}(?:(?:[ ,*`\x22'-]| and | or |{NEWLINE})+{_NUMBER}{_CODE}\b)+",
        before=rf"{_CODES}(?: are|[^\n\\:]*:)?(?:[ `*\[\x22'=-]|{NEWLINE})+{_NUMBER}",
        locate=_backup_codes,
    ),
    Rule(
        "secret",
        r"[A-Z0-9]{4,6}(?:-[A-Z0-9]{4,6}){2,}\b",
        before=rf"(?:{_CODES}|[Rr]ecovery [Kk]ey)[a-z ,]+: (?:{QUOTE})?",
    ),
    Rule(
        "secret",
        rf"{_CODE}\b",
        before=rf"(?:{_CODES}|[Rr]ecovery [Kk]ey)(?: is|:)? (?:{QUOTE})?",
        accept=lambda found: re.search(r"\d|^[a-z]{5}-[a-z]{5}$", found.value) is not None,
    ),
)

_VARIABLE = r"\w*(?:PASSWORD|PASSPHRASE|passphrase|_PASS|SECRET)="
_PROGRAMS = frozenset(
    """ansible bash borg bun bundle cargo docker make mvn mysql node npm npx php pnpm poetry psql
    pytest python rails restic sudo yarn""".split()  # noqa: SIM905
)
# A passphrase whose spaces are not in quotes of its own.
ASSIGNED = RuleSet(
    r"(?:PASSWORD|PASSPHRASE|passphrase|_PASS|SECRET)(?::[=-]|=)\S+ ",
    # The default of a shell's variable.
    Rule(
        "secret",
        r"""[^\s"'\\${}]+(?: [^\s"'\\${}]+)+""",
        before=r"\$\{\w*(?:PASSWORD|PASSPHRASE|_PASS|SECRET):[=-]",
        after=r"\}",
    ),
    Rule(
        "secret",
        r"""[^\s"'\\$]+(?: [^\s"'\\=$]+)+""",
        before=rf"(?:Environment=|(?:-e|--env|--build-arg|set|-) |--from-literal=)"
        rf"{QUOTE}{_VARIABLE}",
        after=QUOTE,
        accept=lambda found: _is_not_a_command(found.value),
    ),
    Rule(
        "secret",
        r"[a-z]+(?: [a-z]+){2,}",
        before=rf"(?:^|\\n|\d[→\t])(?: *- )?{_VARIABLE}",
        after=r"\r?$|\\+[nr]",
        accept=lambda found: is_word_list(found.value) and _is_not_a_command(found.value),
    ),
)
