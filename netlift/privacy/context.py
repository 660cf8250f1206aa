"""Rules for a value that looks like a secret, and comes soon after a word that tells of one.

They need no known syntax, so they cover the programs and libraries that no other rule names.
"""

import re

from netlift.privacy import shapes, values
from netlift.privacy.rule import COLOUR, Candidate, Rule, RuleSet

_OF_PASSWORDS = r"passw|passphrase|_pass|pass ?[:=]|pw|superuser|cred|secret|wifi|unseal"
_OF_LOGINS = r"log ?in|sign ?in|auth|admin|root|user[ -@_n]|connect(?:ion)?\(| -u "
_OF_KEYS = r"token|key|private|crypt|fernet|hmac|totp|jwt|bearer|pepper|appid|sign(?:ing|er|\()"

_NAMES_PASSWORD = re.compile(
    r"passw|passphrase|pwd|\bpw\b|_pass\b|\bpass ?[:=]|cred(?!it)|secret|superuser|wifi|unseal|pragma key"
)
_NAMES_LOGIN = re.compile(_OF_LOGINS)
_NAMES_KEY = re.compile(
    r"passw|pwd|cred(?!it)|secret|unseal|log ?in|auth(?!or\b|ors|ored)|admin|token(?!s|iz)"
    r"|(?<!mon)key(?!word|board|frame)|(?<!/)private|crypt|fernet|hmac|totp|jwt|bearer|pepper|appid"
    r"|(?<![a-z])sign(?:ing|er|\()"
)
# A hash is far commoner than a key in hexadecimal, so that needs a surer word.
_NAMES_HEX_KEY = re.compile(
    r"passw|cred(?!it)|secret|unseal|login\W+$|token(?!s|iz)|(?<!/)private|hmac|pepper|appid|auth_?\w*\W+$"
    r"|(?:api|access|master|signing|encryption|routing|license|admin|user\w*\W.*)\W?_?key"
)
_NAMES_PUBLIC_VALUE = re.compile(
    r"(?:(?<!app)id|ids|sha\d*|hash\w*|commit|digest|checksum|etag|integrity|fingerprint|rev|revision"
    r"|version|nonce|cursor|h1|base64,|ssh-\w+|nistp\d+|\"[xyn]|(?:pub|public|cache|page|next"
    r"|idempotency|continuation|site|publishable)[_ -]?(?:key|token)|address|head|signature)"
    r"[\s\\\"'`:=(\[]*\Z"
)
_STARTS_AN_ID = re.compile(r"[a-z]{2,}_[A-Za-z0-9_]+$|(?:sha\d+|chatcmpl)-|\d{4}-\d\d-\d\d|eyJ")
_PATH_OR_UUID = re.compile(
    r"^/[a-z]{3,}/|^//|/[A-Za-z][a-z-]{3,}/[A-Za-z][a-z-]{3,}/|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-"
)
_LINE_BREAK = re.compile(r"\\+n")
_NOISE = re.compile(rf"{COLOUR}|\\+t")
_REACH = 70


def _lead(found: Candidate) -> str:
    """What comes before the value on its line, in lower case."""
    return _NOISE.sub(" ", _LINE_BREAK.split(found.before)[-1])[-_REACH:].lower()


def _is_part_of_a_name(found: Candidate) -> bool:
    """Whether the value is a piece of a path, a file's name or an expression."""
    is_continued = re.match(r"\.\w|[/(\[=]", found.after)
    return bool(is_continued) or found.before.endswith(("/", ".", "@", "#", "%", "$", "\\", "-"))


def _is_key(found: Candidate) -> bool:
    value = found.value.rstrip("=")
    if _PATH_OR_UUID.search(value):
        return False
    lead = _lead(found)
    if not _NAMES_KEY.search(lead) or _NAMES_PUBLIC_VALUE.search(lead):
        return False
    if _is_part_of_a_name(found) or _STARTS_AN_ID.match(value):
        return False
    if shapes.is_hex(value):
        return len(value) >= 32 and _NAMES_HEX_KEY.search(lead) is not None
    is_long = len(value) >= 20 or (_NAMES_PASSWORD.search(lead) and not value.islower())
    return bool(is_long) and shapes.is_random(value) and not values.is_placeholder(value)


def _is_password(found: Candidate) -> bool:
    value = found.value
    if found.after.startswith("-"):
        return False
    is_drawn = (
        re.search("[!#$%^&*@]", value)
        and "**" not in value
        and shapes.is_scrambled(value)
        and len(value) >= 12
    )
    if re.search(r"(?i)auth=\w+/\Z", found.before[-30:]):
        return shapes.may_be_chosen(value)
    if not (is_drawn or shapes.may_be_chosen(value)) or _is_part_of_a_name(found):
        return False
    lead = _lead(found)
    names_password = _NAMES_PASSWORD.search(lead)
    if not (names_password or _NAMES_LOGIN.search(lead)) or _NAMES_PUBLIC_VALUE.search(lead):
        return False
    if re.search(
        r"""(?:name|user|login|author|file|host|db|type|env|ref)(?:\\*["']?[:=]\W+|=)\Z""", lead
    ):
        return False
    if is_drawn or shapes.looks_chosen(value):
        return True
    # A word with a number may be any name, so it must stand where a password would.
    is_argument = re.search(
        r"""["'], ?\\*["']\Z| -[pwa] \\*["']?\Z|\w / \Z|[ =][\w.]+[:/]\Z""", lead
    )
    is_given = re.search(r"""(?:["'`]|(?<!:)[:=|→] ?|\w,|(?:passw\w*|secret) )\Z""", lead)
    if names_password:
        return bool(is_argument or is_given)
    is_login = re.search(r"log ?in|sign ?in|auth\b|admin|root|connect(?:ion)?\(| -u ", lead)
    return bool(is_login and is_argument) and "-" not in value


_BEFORE = rf"^|\\+[nt]|{COLOUR}|[^\w+/-]"
_KEY_CHARS = r"[\w+/-]"
_SIGN_OF_CHANCE = r"(?:\d[A-Za-z]+\d|[a-z]\d+[A-Z][A-Za-z]|[A-Z]\d+[a-z]|[a-z][A-Z]{2,}[a-z]?[A-Z0-9]|[A-Z][a-z][A-Z][a-z]?[A-Z])"
_PASSWORD_CHARS = r"[\w!@#$%^&*-]"
_WITH_SYMBOL = r"(?:[A-Za-z0-9][!@#$%^&*]+[A-Za-z]*\d|\d[A-Za-z]*[!@#$%^&*])"
_WORD_AND_NUMBER = r"[A-Za-z][A-Za-z_-]{3,}\d{1,6}\b"

TELLING_WORDS = rf"{_OF_PASSWORDS}|{_OF_LOGINS}|{_OF_KEYS}"
KEYS = RuleSet(
    rf"(?i-u:{_OF_PASSWORDS}|{_OF_KEYS}|log ?in|auth|admin)(?s:.)*{_SIGN_OF_CHANCE}",
    Rule(
        "secret",
        rf"{_KEY_CHARS}*{_SIGN_OF_CHANCE}{_KEY_CHARS}*=*",
        before=_BEFORE,
        accept=_is_key,
        is_guess=True,
        shortest=12,
    ),
)
PASSWORDS = RuleSet(
    rf"(?i-u:{_OF_PASSWORDS}|{_OF_LOGINS}|pragma)(?s:.)*(?:{_WITH_SYMBOL}|{_WORD_AND_NUMBER})",
    Rule(
        "password",
        rf"{_PASSWORD_CHARS}*{_WITH_SYMBOL}{_PASSWORD_CHARS}*|{_WORD_AND_NUMBER}",
        before=rf"^|\\+[nt]|{COLOUR}|[^\w!@#$%^&*-]",
        accept=_is_password,
        is_guess=True,
        shortest=8,
    ),
)
