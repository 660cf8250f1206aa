"""Rules for secrets in prose: "my password is ...", or a random word near "login"."""

import re

from netlift.privacy import shapes, values
from netlift.privacy.rule import QUOTED, Candidate, Rule
from netlift.privacy.rule_sets import RuleSet

_NAMES_PASSWORD = re.compile(
    r"pass|pwd|\bpw|\bpin\b|contrase|senha|пароль|kennwort|wachtwoord|mdp|hasło|şifre|lösenord"
    r"|[密パ비]|u5bc6|u30d1"
)
_STATES_PASSWORD = re.compile(
    r"(?:\b(?:ist?|was|est?|now|with password)|'s|[是为は는]|u662f|u4e3a):? *\W{0,4}$"
)
_CHANGES_PASSWORD = re.compile(r"(?:set|chang|updat)\w* (?:.* )?to:? +\W{0,4}$")
_ENGLISH_ENDING = re.compile(r"(?:ed|ing|ly|ble|ion|ity|ment|ive|less|ers|ies)$")
_ENDS_LIKE_PROSE = rf"{_ENGLISH_ENDING.pattern}|[^s]s$|^(?:one|min|max|least|user|login|auth)$"
_CLAUSE_END = re.compile(r"""[.,!]?(?:\s*$|["'\\\x1b]|[^ -~])|[.,] | and\b""")


def _is_stated_secret(found: Candidate) -> bool:
    if len(found.value) < 4 or values.is_common_word(found.value):
        return False
    if (
        found.is_quoted
        and re.search(r"secret is \W+\Z", found.before)
        and is_word_list(found.value)
    ):
        return True
    names_password = _NAMES_PASSWORD.search(found.before[-60:].lower())
    if len(found.value) < 12 and not names_password:
        return False
    if values.is_placeholder(found.value) or values.is_code(found):
        return False
    if not names_password:
        is_field = re.search(r"(?:^|[^\w ]) *key: +\W*\Z", found.before)
        if (is_field and values.is_uuid(found.value)) or values.names_a_public_key(found.before):
            return False
        return values.holds_generated_word(found.value, shortest=12)
    return _is_stated_password(found)


def _is_stated_password(found: Candidate) -> bool:
    value, before = found.value, found.before[-60:].lower()
    if "](" in value or value.endswith("**") or re.fullmatch(r"\((?:\w+|[\d.]+m?s)", value):
        return False
    is_stated = _STATES_PASSWORD.search(before) is not None
    is_changed = _CHANGES_PASSWORD.search(before) is not None
    if found.is_quoted:
        is_phrase = re.search(r"pass(?:word|phrase) \W+$", before) and is_word_list(value)
        is_plausible = is_stated or is_changed or is_phrase or re.search(r"\d", value)
        return bool(is_plausible) and not values.is_label(value, "password")
    if re.search(r"\d|[!@#$%^&*+]\w", value):
        is_call = re.fullmatch(r"(?:[\w.]+\([\w.,= ]*\)?)+", value) and not is_stated
        return not is_call and (is_stated or not value.isdigit() or len(value) > 5)
    if _ENGLISH_ENDING.search(value):
        return False
    if re.fullmatch(r"[a-z]{8,}", value) and before.endswith("：") and shapes.is_gibberish(value):
        return True
    if re.search(r"(?:,|with) pass(?:word|phrase) $", before) and is_word_list(value):
        return True
    if is_changed and re.match(r" (?:the|an?|that|your|our|their|\w+ing) ", found.after):
        return False  # a verb
    ends_clause = _CLAUSE_END.match(found.after) is not None
    return is_changed or (is_stated and (ends_clause or value.count("-") >= 2))


def is_word_list(value: str) -> bool:
    """Whether it is three or more words with nothing of a sentence about them."""
    words = re.split("[ -]", value)
    return len(words) >= 3 and all(
        re.fullmatch("[A-Za-z]{3,}", word) and not values.is_common_word(word) for word in words
    )


def _is_passphrase(found: Candidate) -> bool:
    words = found.value.split()
    if re.search(r"passphrase(?: for(?: \w+){1,3})? is \Z", found.before):
        return sum(map(values.is_common_word, words)) <= 1
    return not any(
        len(word) < 3 or values.is_common_word(word) or re.search(_ENDS_LIKE_PROSE, word)
        for word in words
    )


def _looks_like_a_password(found: Candidate) -> bool:
    """Whether a word that nothing labels as a secret looks like one on its own."""
    value = found.value
    if len(value) < 8 or values.is_code(found) or values.is_placeholder(value):
        return False
    if re.fullmatch(r"[0-9a-f]+", value):
        return len(value) == 32  # not a commit or a SHA-256 digest
    if re.fullmatch(r"[A-Z][a-z]{3,}\d{2,4}[!@#$%*]?", value):
        return not value.startswith(("Base", "Float", "Uint"))
    is_mixed = all(re.search(signs, value) for signs in ("[a-z]", "[A-Z]"))
    changes = len(re.findall(r"[a-z][A-Z\d]|\d[A-Za-z]", value))
    is_id = re.match(r"[a-z]+_|sha\d+-", value) or found.after.startswith((".", "/"))
    return is_mixed and changes >= 3 and values.looks_generated(value, 8) and not is_id


def _is_key_abroad(found: Candidate) -> bool:
    value = found.value.rstrip("=")
    if not re.search(f"{_KEY_ABROAD}|{_PASSWORD_ABROAD}", found.before[-50:]):
        return False
    if re.search(
        r"(?i)(?:id|sha\d*|hash|commit)\W*\Z|p[uú]bli|öffentl|публичн", found.before[-50:]
    ):
        return False
    if shapes.is_hex(value):
        return len(value) == 32 or "api" in found.before[-50:].lower()
    is_id = values.is_uuid(value) or shapes.is_path(value) or re.match(r"[a-z]+_", value)
    return not is_id and shapes.is_random(value)


_IN_CJK = "密码|密碼|密钥|パスワード|비밀번호"
_IN_EUROPE = (
    "contraseña|senha|mot de passe|mdp|kennwort|wachtwoord|hasło|şifre|lösenord|пароль|токен"
)
_STATED_RULE = Rule(
    "password",
    rf"""{QUOTED}|[!-~&&[^"'`\\<\[]][!-~&&[^"'`\\]]*[!-~&&[^"'`\\.,;:)\]}}]]""",
    before=r"(?i-u:pass(?:word|wd|phrase|code|wort)|\bpwd?|\bpin(?: code)?|secret|token"
    r"|(?:(?:api|access)[ _-]?)?key)"
    r"(?: (?:for|of|to|on|at) (?:[\w.@'\[\]-]+ ){0,3}?[\w.@'\[\]-]+)?"
    r"(?:'s| is| was| ist| to| should be| will be| has been (?:re)?set to|:)"
    r"(?: now| still| just| (?:re)?set to| changed to)?:? +"
    r"|(?i-u:pass(?:word|phrase|code)|\bpw|token|secret|(?:api|access)[ _-]?key) +(?:[|-] +)?"
    rf"|(?:{_IN_CJK})(?:是|为|は|는)?[:：]? *"
    r"|\\u5bc6\\+u7801(?:\\+u(?:662f|4e3a|ff1a))*:? *"  # 密码是, as JSON may write it
    rf"|(?i:{_IN_EUROPE})(?: es| é| est| ist?| lautet| ?:)? +",
    accept=_is_stated_secret,
    shortest=4,
    may_be_quoted=True,
)
_IN_OTHER_LANGUAGES = f"{_IN_CJK}|u5bc6|(?i:{_IN_EUROPE})"
STATED = RuleSet(
    r"(?i-u:pass(?:word|wd|phrase|code|wort)|\bpwd?|\bpin|secret|token|(?:api|access)[ _-]?key)"
    r"(?:'s|:)? |(?i-u:key)(?:'s|:| (?:ist?|was|to|for|of|on|at|should|will):?) "
    rf"|{_IN_OTHER_LANGUAGES}",
    _STATED_RULE,
)

_TOPIC = (
    r"(?:(?i-u:passw(?:or)?d|passphrase|cred(?:ential)?s|\blogin|api[_-]?key|secret|cookie)"
    r"|SecureString|_PAT|_TOKEN)"
)
_BETWEEN = r"""[ "'`\\:=,({/|>_-]"""
_WORD_WITH_DIGIT = r"[A-Za-z0-9][\w!@#$%^*+-]*\d[\w!@#$%^*+-]*"

NEARBY = RuleSet(
    rf"{_TOPIC}s?{_BETWEEN}|[?&]code=|psk |pass is |ssid|PRAGMA key"
    r"|pass(?:word|phrase)[ :]| pass(?:word|phrase)",
    Rule(
        "secret",
        _WORD_WITH_DIGIT,
        before=rf"""{_TOPIC}s?(?:{_BETWEEN}+[A-Za-z]+){{0,3}}?{_BETWEEN}*[ "'`:=/]|[?&]code=""",
        accept=_looks_like_a_password,
    ),
    Rule(
        "password",
        r"[a-z]+(?: [a-z]+){3,7}",
        before=r"[Pp]ass(?:phrase|word)(?: for(?: \w+){1,3})?(?: is|:) ",
        after=r"""$|[.,"\\]""",
        accept=_is_passphrase,
    ),
    # The passphrase of a wireless network, a database or a site.
    Rule(
        "password",
        QUOTED,
        before=r"psk |\bpass is |ssid=\S+ key=|PRAGMA key ?= ?",
        accept=lambda found: is_word_list(found.value),
        may_be_quoted=True,
    ),
    Rule(
        "password",
        rf"{_WORD_WITH_DIGIT}|[a-z]{{3,}}(?:-[a-z]{{3,}}){{3,}}",
        before=r"""^|[ "'`]|\\n""",
        after=r"""\\*["'`]? (?:is|as) (?:my|the|our|your) (?:\w+ )?pass(?:word|phrase)""",
    ),
)

_KEY_ABROAD = (
    "[Cc](?:lé|lave|have|hiave) |chlüssel|leutel|люч|eton |令牌|秘钥|トークン|キー|토큰|키[는:]"
    "|シークレット|시크릿"
)
_PASSWORD_ABROAD = rf"{_IN_CJK}|(?i:{_IN_EUROPE}|passwort|clave)"
# Their grammar is not known, so the value must look like a secret on its own.
ABROAD = RuleSet(
    f"{_KEY_ABROAD}|{_PASSWORD_ABROAD}",
    Rule(
        "secret",
        r"[\w+/-]{24,}=*",
        before=rf"""(?:{_KEY_ABROAD}|{_PASSWORD_ABROAD}).*?(?:[ "'`:=]|[^ -~])""",
        after=r"$|[^\w+/.-]|\.(?:\s|$)",
        accept=_is_key_abroad,
        is_guess=True,
    ),
    Rule(
        "password",
        r"[A-Za-z0-9!@#$%^&*][\w!@#$%^&*-]{7,}",
        before=rf"(?:{_PASSWORD_ABROAD})(?: [^\s:]+){{1,6}}?"
        r"(?: es| é| est| ist?| lautet| ?:| —) `?",
        accept=lambda found: shapes.may_be_secret(found.value),
        is_guess=True,
    ),
)

_ONE_TIME = (
    r"otp|OTP|PIN |(?:fication|-time|2fa|2FA|mfa|MFA|login|-in|security|auth|ator|SMS|access|door"
    r"|keypad|alarm) code"
)
ONE_TIME_CODES = RuleSet(
    _ONE_TIME,
    Rule(
        "secret",
        r"(?:\d{4,8}|\d{3}[ -]\d{3})\b",
        before=rf"(?:--otp[ =]|\b(?:\w+|one)?(?:{_ONE_TIME})(?: ?(?:for|from"
        r"|of) [a-zA-Z -]+?)?(?: ?is:?|:| was) )",
    ),
)
