"""General rules, which know no syntax: a value is judged by its shape and by the words near it.

The less a value looks like anything but a secret, the less it takes to mask it. A generated
password needs no word at all, and a long random key only that no word explains it. A short key, one
in hexadecimal and a chosen password need a word that tells of a secret.
"""

import re
from dataclasses import replace

from netlift.privacy import shapes, values
from netlift.privacy.prose import is_word_list
from netlift.privacy.rule import QUOTE, Candidate, Rule
from netlift.privacy.rule_sets import RuleSet
from netlift.privacy.vicinity import KEY, LOGIN, PASSWORD, REACH, SURE_KEY, Vicinity

_LONGEST_UNEXPLAINED = 160
_IN_A_PATH = re.compile(r"""(?:://|(?:^|[\s"'=~.])/)[^\s"']*\Z""")
_IS_CONTINUED = re.compile(r"\.\w|[/(\[=]|::")
_IS_A_FILE = re.compile(r"\.[A-Za-z]{1,7}\d?$|^[a-z]{2,}\.[a-z]{3,}\b")
# Most candidates do, and this is far faster than reading the words.
_FOLLOWS_AN_ID = re.compile(r"(?i)(?:session|user|request|call|commit|uu)[_-]?id\W+\Z")
_ENDS_IN_A_LABEL = re.compile(r"(?:key|token|secret|pass(?:word|wd|code)?)(?: is)?\W*\Z")
_PREFIX = re.compile(r"(?:[a-z]{2,12}\d?[_-])+")
_PREFIX_OF_A_KEY = re.compile(r"(?:^|[_-])(?:[sa]k|pat|key|api|sdk|live|secret|token)[_-]")
# The ids of models' APIs, of Stripe, of GitHub and of IPFS, a ULID, and the start of public data.
_IS_AN_ID = re.compile(
    r"(?:\w*toolu|call|msg|req|resp|rs|fc|ws|run|step|thread|asst|file|batch|chatcmpl|cmpl|gen|evt"
    r"|ch|pi|pm|cus|sub|si|in|txn|acct|price|prod|seti|cs|card|user|usr|org|proj|prj|team|dpl|ses"
    r"|prt|sha\d+|pk|JID)[_-](?!\w*secret)|[A-Z]{1,6}_[klm][wAQg][A-Z]{2}|Qm\w{44}$|baf[a-z2-7]{50}"
    r"|[A-Z]{2}[0-9a-f]{32}$|0[0-9A-Z]{25}$|AAAA[BCE]|iVBOR|R0lGOD|_ZN|(?:ed25519|rsa\d{4})/|eyJ"
    r"|\d{4}-\d\d-\d\d|__"
)
_UUID = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-")
# The end of a cache's key, and an address in memory.
_ONLY_LOOKS_RANDOM = re.compile(r"(?:-[A-Za-z]+\d{0,2})+-[0-9a-f]{32,}|0x[0-9a-f]{6,15}")
_LICENCE_KEY = re.compile(r"[A-Z0-9]{4,6}(?:-[A-Z0-9]{4,6}){3,}")
_IS_ARGUMENT = re.compile(
    r"""(?:["'][,:] ?\\*["']| -[pwac] \\*["']?|\w / |[ ='"][\w.]+[:/]|-u \w+,|login \w+ """
    r"| as \S+ with | with \S+ and |/user:.+ )\Z"
)
_IS_GIVEN = re.compile(
    r"""(?:["'`>]|(?<!:)[:=|→>] ?|\w,|(?:passw\w*|pass|pwd?|psk|secret(?: \d)?|community|key|auth"""
    r"""| is| to) +"""
    r"|(?:passwd|wpa passphrase)(?: \S+){1,4} )\Z"
)
_ENDS_IN_A_SYMBOL = re.compile(r"[A-Za-z_]{5,}\d{2,6}[!#$]")
_ENDS_IN_A_WORD = re.compile(r"!important$|@[a-z]{5,}$")
_FIELDS_OF_NO_PASSWORD = (
    "user",
    "username",
    "login",
    "author",
    "host",
    "db",
    "database",
    "type",
    "env",
)


def _is_part_of_a_name(found: Candidate) -> bool:
    """Whether the value is a piece of a path, a file's name or an expression."""
    is_continuing = found.before.endswith(("/", ".", "@", "#", "%", "$", "\\", "-"))
    return is_continuing or _IS_CONTINUED.match(found.after) is not None


def _split_key(value: str) -> tuple[str, str]:
    """A key's prefix in words, and the rest. Both are empty for a file, a path or a known id."""
    value = value.rstrip("=")
    if _IS_A_FILE.search(value) or shapes.is_path(value) or _IS_AN_ID.match(value):
        return "", ""
    prefix = _PREFIX.match(value)
    if prefix and not _UUID.match(value) and len(value) - prefix.end() >= 8:
        return prefix[0], value[prefix.end() :].replace(".", "")
    return "", value.replace(".", "")


def _may_be_a_key(value: str) -> bool:
    body = _split_key(value)[1]
    if len(body) < 8 or _ONLY_LOOKS_RANDOM.fullmatch(body):
        return False
    if _is_digest(body) or _LICENCE_KEY.fullmatch(body):
        return True
    return shapes.is_random(body) or (len(body) < 20 and shapes.is_jumbled(body))


def _is_digest(value: str) -> bool:
    return shapes.is_hex(value) or _UUID.search(value) is not None


def _looks_like_a_key(value: str) -> bool:
    prefix, body = _split_key(value)
    if prefix and (len(body) < 20 or not _PREFIX_OF_A_KEY.search(prefix)):
        return False
    shortest = 32 if body.isupper() else 12
    return shortest <= len(body) <= _LONGEST_UNEXPLAINED and shapes.is_surely_random(body)


def _is_unexplained_key(found: Candidate) -> bool:
    if _is_part_of_a_name(found):
        return False
    (prefix, body), near = _split_key(found.value), Vicinity(found)
    if prefix:
        return not near.is_labelled_public()
    if len(body) < 20 and not (body.isalnum() and _IS_ARGUMENT.search(near.lead)):
        return False
    is_wrapped_data = not near.lead.strip() and (
        len(body) in (60, 64, 76) or ("=" in found.value and len(body) < 40)
    )
    return not (is_wrapped_data or near.may_be_public() or _IN_A_PATH.search(near.line_before))


def _is_named_digest(body: str, near: Vicinity) -> bool:
    """Whether a UUID or a value in hexadecimal is a key."""
    if near.named_after:
        return True
    # A bare `key` is that of a list's item or of a record.
    if re.search(r" (?:in|at|since|by) \W?\Z|(?:^|[^\w (,?&]|<\w+ |\d ) *key[:=]\W*\Z", near.lead):
        return False
    if _UUID.search(body):
        return near.label_tells_of(SURE_KEY)
    if len(body) < (16 if near.field in ("salt", "pepper") else 20):
        return False
    # With these lengths, it may well be a commit or a checksum.
    if len(body) in (40, 64) and not near.field and not near.lead.endswith(('"', "'")):
        is_stated = near.line_tells_of(SURE_KEY) and near.lead.endswith((" is ", ": "))
        return is_stated or near.label_tells_of(SURE_KEY)
    return near.tells_of(SURE_KEY)


def _is_named_key(found: Candidate) -> bool:
    if _is_part_of_a_name(found) or _FOLLOWS_AN_ID.search(found.before[-20:]):
        return False
    if values.is_placeholder(found.value):
        return False
    (prefix, body), near = _split_key(found.value), Vicinity(found)
    is_told = _is_told_to_be_a_key(prefix, body, near)
    return is_told and bool(near.named_after or not near.is_labelled_public())


def _is_told_to_be_a_key(prefix: str, body: str, near: Vicinity) -> bool:
    if _is_digest(body):
        is_a_name = body.startswith("-") or (
            prefix and len(body) <= 64 and not _PREFIX_OF_A_KEY.search(prefix)
        )
        return not is_a_name and _is_named_digest(body, near)
    if _LICENCE_KEY.fullmatch(body):
        return re.search("licen[sc]e|(?:product|activation|recovery) key", near.lead) is not None
    if _ENDS_IN_A_LABEL.search(near.lead) and len(body) >= (16 if prefix else 8):
        is_of_a_record = re.search(r'"\W?key\W+\Z', near.lead)
        return len(body) >= 16 or not (is_of_a_record or shapes.is_made_of_terms(body))
    if shapes.is_made_of_terms(body):
        return False
    if (
        _IS_ARGUMENT.search(near.lead)
        and near.line_tells_of(LOGIN)
        and body.isalnum()
        and not prefix
    ):
        return len(body) >= 10 and (not near.field or near.lead.endswith(":"))
    if not shapes.is_random(body):
        return False
    if not prefix and not body.islower() and near.tells_of(PASSWORD):
        return len(body) >= 12 or shapes.is_surely_random(body)
    is_long = len(body) >= (16 if shapes.is_surely_random(body) and not prefix else 20)
    if not is_long:
        return False
    is_told = near.named_after or near.tells_of(KEY) or near.tells_of(PASSWORD)
    return bool(is_told or (not near.field and near.nearest_tells_of(LOGIN)))


def _looks_like_a_password(value: str) -> bool:
    if _ENDS_IN_A_SYMBOL.fullmatch(value):
        return shapes.may_be_chosen(value)
    return not _ENDS_IN_A_WORD.search(value) and shapes.is_surely_drawn_password(value)


def _is_unexplained_password(found: Candidate) -> bool:
    if _IS_CONTINUED.match(found.after) or found.before.endswith((".", "\\")):
        return False
    if re.search(r"(?i)hash\W+\Z|\d:\d\d:\Z", found.before[-12:]):
        return False
    return not _IN_A_PATH.search(Vicinity(found).line_before)


def _may_be_chosen_before_a_host(value: str) -> bool:
    """The value, or its part before an @, as in Oracle's `user/password@host`."""
    return any(map(shapes.may_be_chosen, {value, value.partition("@")[0]}))


def _may_be_a_password(value: str) -> bool:
    return _may_be_chosen_before_a_host(value) or shapes.is_drawn_password(value)


def _is_rest_of_a_password(found: Candidate) -> bool:
    has_chance = re.search(r"[!@#$%^&*].*[!@#$%^&*]|\d[A-Za-z]|[a-z][A-Z]", found.value)
    return bool(has_chance) and not re.match(r"&&|%[0-9A-F]{2}|\*\*|\$[A-Z_]+$", found.value)


def _is_escaped_url(found: Candidate) -> bool:
    return "%20" in found.value and "://" in found.before


def _is_named_password(found: Candidate) -> bool:
    value = found.value
    if found.after.startswith("-") or _is_escaped_url(found):
        return False
    if re.search(r"(?i)(?:auth=|:thin:)\w+/\Z", found.before[-30:]):
        return _may_be_chosen_before_a_host(value)
    if _is_part_of_a_name(found):
        return False
    is_drawn = shapes.is_drawn_password(value)
    if not (is_drawn or shapes.may_be_chosen(value)):
        return False
    near, is_marked = Vicinity(found), is_drawn or shapes.looks_chosen(value)
    if near.named_after and near.named_after.lastgroup:
        return is_marked or not value[0].isupper()
    if value.lower().startswith("test") and re.search(r"PASS:? \Z", found.before):
        return False
    if re.search(r"\w:\Z", near.lead) and re.match(r"`? to (?:log|sign) ?in", found.after):
        return True
    is_other = near.field in _FIELDS_OF_NO_PASSWORD and not re.search(r"[a-z]{2}:\Z", near.lead)
    if is_other or (near.is_labelled_public() and not re.search(r"passw|/user:", near.lead)):
        return False
    if is_marked:
        is_named_later = re.match(r"\W* to (?:unlock|open|get in|log ?in|sign ?in)", found.after)
        if is_named_later or near.field == "key" or "password" in near.rest:
            return True
        return near.tells_of(PASSWORD) or near.tells_of(LOGIN)
    # A word with a number may be any name, so it must stand where a password would.
    is_argument = _IS_ARGUMENT.search(near.lead) is not None
    is_given = is_argument or _IS_GIVEN.search(near.lead) is not None
    if is_given and near.line_tells_of(PASSWORD) and not near.lead.endswith(('["', "['")):
        return True
    if is_argument and near.line_tells_of(LOGIN):
        return "-" not in value
    if not shapes.is_unlike_a_name(value) or near.lead.endswith((" in ", " for ", " as ")):
        return False
    if near.field in ("admin", "root", "key") or "password" in near.rest:
        return True
    is_second_of_a_pair = re.search(r"\w:\Z|using \Z", near.lead) and near.line_tells_of(LOGIN)
    return bool(is_second_of_a_pair) or near.tells_of(PASSWORD)


def _is_named_gibberish(found: Candidate) -> bool:
    if _is_part_of_a_name(found):
        return False
    near = Vicinity(found)
    is_given = (
        not near.lead.strip() or _IS_GIVEN.search(near.lead) or _IS_ARGUMENT.search(near.lead)
    )
    is_other = near.is_labelled_public() or near.field in _FIELDS_OF_NO_PASSWORD
    return bool(is_given) and not is_other and near.tells_of(PASSWORD)


def _is_passphrase(found: Candidate) -> bool:
    return is_word_list(found.value) and shapes.is_unlike_prose(found.value)


_KEY_CHARS = r"[\w+/-]"
_IN_BOTH_CASES = (
    r"(?:[a-z]\d+[A-Z][A-Za-z]|[A-Z]\d+[a-z]|[a-z][A-Z]{2,}[a-z]?[A-Z0-9]"
    r"|[A-Z][a-z][A-Z][a-z]?[A-Z])"
)
_WEAK_SIGN_OF_CHANCE = (
    rf"(?:\d[A-Za-z]+\d|{_IN_BOTH_CASES}|[A-Z]-[A-Z0-9]{{4,5}}-[A-Z0-9]{{4,5}}-[A-Z])"
)
_PASSWORD_CHARS = r"[\w!@#$%^&*-]"
_MARKED = r"(?:[A-Za-z0-9][!@#$%^&*]+[A-Za-z0-9]|[a-z]\d{2,}[!#$])"
_WITH_SYMBOL = (
    r"(?:[A-Za-z0-9][!@#$%^&*]+[A-Za-z]*\d|\d[A-Za-z]*[!@#$%^&*]|[A-Za-z][!#$%^&*]+[A-Za-z])"
)
_WORD_AND_NUMBER = r"[A-Za-z][A-Za-z_-]{3,}\d{1,6}\b"


def _key(sign: str) -> str:
    return rf"[\w+/.-]*{sign}(?:\.?{_KEY_CHARS})*=*"


_NAMED_KEY = Rule(
    "secret",
    _key(_WEAK_SIGN_OF_CHANCE),
    is_word=True,
    shape=_may_be_a_key,
    accept=_is_named_key,
    is_guess=True,
    shortest=8,
    reach=REACH,
)
_NAMED_PASSWORD = Rule(
    "password",
    rf"{_PASSWORD_CHARS}*{_WITH_SYMBOL}{_PASSWORD_CHARS}*|\b{_WORD_AND_NUMBER}",
    is_word=True,
    shape=_may_be_a_password,
    accept=_is_named_password,
    is_guess=True,
    shortest=8,
    reach=REACH,
)
_NAMED_GIBBERISH = replace(
    _NAMED_PASSWORD,
    value=r"[a-z]{9,40}",
    after=r"""(?m:$)|[\s"'`\\<}|,]""",
    shape=shapes.is_gibberish,
    accept=_is_named_gibberish,
)

UNEXPLAINED = RuleSet(
    rf"{shapes.SIGN_OF_CHANCE}|{_MARKED}|[DT]\][!#$%^&*]",
    replace(
        _NAMED_KEY,
        value=_key(shapes.SIGN_OF_CHANCE),
        shape=_looks_like_a_key,
        accept=_is_unexplained_key,
        shortest=12,
    ),
    replace(
        _NAMED_PASSWORD,
        value=rf"{_PASSWORD_CHARS}*{_MARKED}{_PASSWORD_CHARS}*",
        shape=_looks_like_a_password,
        accept=_is_unexplained_password,
    ),
    # Another rule took a symbol inside a password for its end.
    Rule(
        "password",
        rf"[!#$%^&*]{_PASSWORD_CHARS}{{3,}}",
        before=r"\[(?:SECRET|PASSWORD)\]",
        after=r"""$|[\s"'`\\]""",
        accept=_is_rest_of_a_password,
    ),
)

# These stand behind a prefilter of `vicinity.STEMS`. One for a word and a shape together would take
# three times as long.
KEYS = RuleSet(_WEAK_SIGN_OF_CHANCE, _NAMED_KEY)
PASSWORDS = RuleSet(rf"{_WITH_SYMBOL}|{_WORD_AND_NUMBER}", _NAMED_PASSWORD)
_OF_PASSWORDS = r"(?i-u:passw(?:or)?d|passphrase|pwd|bindpw|\bpass\b|psk|secret)"
LETTERS = RuleSet(
    r"(?i-u:pass|pw|psk|secret|unlock |encrypted)",
    replace(_NAMED_GIBBERISH, before=rf"""{_OF_PASSWORDS}.*?[ \t:=|>"'`*]"""),
    Rule(
        "password",
        r"[a-z]{3,}(?:(?:-[a-z]{3,}){2,}|(?: [a-z]{3,}){3,7})",
        before=r"(?i-u:\bpass(?:word|phrase)\b|\bunlock |\bencrypted\b).*?"
        rf"(?:\b(?:is|with|use|try|it's)|\S:) (?:{QUOTE})?|connect \S+ password ",
        after=r"$|[^\w /.(=:-]|\.(?: |$)| and | to ",
        accept=_is_passphrase,
        is_guess=True,
    ),
)
