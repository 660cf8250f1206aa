"""What a value looks like on its own: a random key, a generated password or a chosen one."""

import re
import string

_LONGEST_JUDGED = 200
# A run of letters that could be said aloud.
_WORD = re.compile(
    r"[A-Z]?[a-z]{3,}|[A-Z]{4,}(?![a-z])|(?<![A-Za-z])(?:[a-z]{3}|[A-Z]{3})(?=[_./-])"
)
_UNSAYABLE = re.compile(r"(?i)^[^aeiouy]+$|[^aeiouy]{5}|q[^ul]|[jvz][^aeiouys]|[^aeiouynr]x")
_PART_OF_A_NAME = re.compile(
    r"pass|pwd|secret|token|key|auth|jwt|sql|http|json|xml|ctx|cfg|crypt|ngth|ght|script|xxx|ssl"
    r"|ssh|tion|ment|ing$|str|box|check|config|conf|file|name|user|data|test|zz|ctl|grpc|csrf|pbkdf"
)
_TERM = re.compile(
    r"(?i:sha(?:1|2\d\d|384|512)|aes-?(?:128|256)|[ehr]s(?:256|512)|base64|25519|secp\d+|pbkdf|pkcs"
    r"|x509|x86|oauth|utf-?8|int(?:32|64)|hmac)|\d{8}T\d+|Auth|Token|Key|Core|Kit|Client|Provider"
    r"|Service|Request|Options|With|And|Web3|JWT|AES|RSA|URL|API|HTTP|JSON|Git|Hub|create"
)
# Nearly every long random text has one, and names such as `parseURL` have none.
SIGN_OF_CHANCE = (
    r"(?:[a-z]\d[A-Z][A-Z\d]|[A-Z]\d+[a-z]|\d[A-Z]?[a-z]{1,2}[A-Z\d][A-Z]|[a-z][A-Z]{2,}[a-z][A-Z\d]"
    r"|[A-Z][a-z][A-Z][a-z]?[A-Z]|[a-z][A-Z][a-z]?\d[A-Za-z]|[G-Z]\d[A-Z]+\d)"
)
_HEX = re.compile(r"(?:0x)?[0-9a-f]{16,}|[0-9A-F]{16,}")
_PATH = re.compile(r"^/[a-z]{3,}/|^//|/[A-Za-z][a-z-]{3,}/[A-Za-z][a-z-]{3,}/")
_PUNCTUATION_OF_CODE = set("_.,:${}()[]'\"\\/-")
_USUAL_SYMBOLS = set("!#$%^&*@")
_TEMPLATE = re.compile(r"\W{0,3}[$#%]?[{(<]+[\w.:-]+[})>]+s?\W{0,3}")
_ENDS_IN_A_NUMBER = re.compile(r"[A-Za-z][A-Za-z_.-]{3,}[!@#$%^&*]?\d{1,6}[!@#$%^&*?]{0,3}")
_HAS_INNER_SYMBOL = re.compile(r"(?=.*\d)(?=.*[a-z])[A-Za-z0-9]+(?:[!@#$%^&*]+[A-Za-z0-9]*)+")
# An issue, a package's version or a variable.
_NUMBERED_NAME = re.compile(r"[\w-]+#\d{1,2}|[a-z-]+#\d+|[\w-]+@v?\d\d?|[A-Z]+(?:_[A-Z]+)+_?\d+")
_TECHNICAL_NUMBER = re.compile(
    r"(?i)(?:(?:sha|aes|[hre]s|rsa|base|int|float|utf|crc|x|p|ed|iso|rfc|pkcs|amd|arm|win)[_-]?"
    r"(?:8|12|16|32|64|128|256|384|509|512|2048|4096|8601|25519)|[_.-]v?\d|[a-z]v\d|gen\d"
    r"|oauth2|auth0|argon2|pbkdf2|md5|sha1|python[\d.]+|sqlite3|psycopg2|boto3|ec2|[_.-]s3|http2)$"
)


def _share_in_words(value: str) -> float:
    words = (word for word in _WORD.findall(value) if not _UNSAYABLE.search(word))
    return sum(map(len, words)) / len(value)


def is_gibberish(word: str) -> bool:
    """Whether small letters were drawn at random, unlike words or abbreviations run together."""
    return _UNSAYABLE.search(word) is not None and _PART_OF_A_NAME.search(word) is None


def is_hex(value: str) -> bool:
    return _HEX.fullmatch(value) is not None and not value.isdigit()


def is_path(value: str) -> bool:
    """Whether its slashes part names, unlike those of base64."""
    return _PATH.search(value) is not None


def is_random(value: str) -> bool:
    """Whether letters and digits were drawn at random, unlike a name, a path or a date."""
    value = value[:_LONGEST_JUDGED]
    longest = max(re.split("[_/-]", value), key=len)
    if len(longest) < 8 or len(set(value)) < 8:
        return False
    if value.isupper() or value.islower():
        is_mixed = len(re.findall(r"\d[A-Za-z]", longest)) >= 2
        return is_mixed and (longest == value or len(longest) >= 20 or _share_in_words(value) < 0.2)
    changes = len(re.findall(r"[a-z](?=[A-Z\d])|\d(?=[A-Za-z])|[A-Z](?=\d)", value))
    is_changing = changes >= 3 and changes * 8 >= len(value)
    return is_changing and _share_in_words(value) < 0.35 + changes / len(value)


def is_scrambled(value: str) -> bool:
    """Whether it is a password with punctuation as a generator makes them, and not code."""
    value = value[:_LONGEST_JUDGED]
    if len(value) < 8 or value.islower() or value.isupper() or _TEMPLATE.fullmatch(value):
        return False
    marks = set(value).intersection(string.punctuation)
    evidence = len(marks - _PUNCTUATION_OF_CODE) + 2 * any(map(str.isdigit, value))
    if not marks or evidence < 2 or not any(map(str.isalpha, value)):
        return False
    return _share_in_words(value) < (0.6 if evidence > 3 else 0.45)


def is_drawn_password(value: str) -> bool:
    """Whether it is a generator's password of letters, digits and the usual symbols."""
    if len(value) < 12 or "**" in value:
        return False
    return not _USUAL_SYMBOLS.isdisjoint(value) and is_scrambled(value)


def may_be_chosen(value: str) -> bool:
    """Whether it could be a password that a person chose, such as `maple_syrup42`."""
    if not 8 <= len(value) <= 40 or "**" in value:
        return False
    if not (_ENDS_IN_A_NUMBER.fullmatch(value) or _HAS_INNER_SYMBOL.fullmatch(value)):
        return False
    return not (_NUMBERED_NAME.fullmatch(value) or _TECHNICAL_NUMBER.search(value))


def looks_chosen(value: str) -> bool:
    """Whether it is hardly anything but a chosen password, such as `Maple2026!`."""
    is_marked = re.search(
        r"[!$%^&*]|\d[@#]|[@#].*[A-Za-z]|^(?:[A-Z][a-z]{2,}){1,3}[@#]?\d{2,}$", value
    )
    return bool(is_marked) and may_be_chosen(value)


def may_be_secret(value: str) -> bool:
    """Whether it has any of the shapes above. For places where little else would stand."""
    return may_be_chosen(value) or is_random(value) or is_scrambled(value)


def is_made_of_terms(value: str) -> bool:
    """Whether it is a name in code that only looks random, such as `createRS256JWT`."""
    return sum(map(len, _TERM.findall(value[:_LONGEST_JUDGED]))) * 3 > len(value)


def is_surely_random(value: str) -> bool:
    """A stricter `is_random`, for places where names in code are common."""
    is_wordless = is_random(value) and _share_in_words(value[:_LONGEST_JUDGED]) < 0.45
    return is_wordless and not is_made_of_terms(value)


def is_jumbled(value: str) -> bool:
    """Whether a short run of letters and digits spells no name. For right after a label."""
    is_mixed = re.search(r"[a-z][A-Z]|\d[A-Za-z]", value) and value.isalnum() and len(value) >= 8
    is_wordless = is_mixed and _share_in_words(value[:_LONGEST_JUDGED]) < 0.5
    is_named = _PART_OF_A_NAME.search(value.lower()) or is_made_of_terms(value)
    return bool(is_wordless) and not is_named


def is_surely_drawn_password(value: str) -> bool:
    """A stricter `is_drawn_password`, for any place at all."""
    if not is_drawn_password(value):
        return False
    runs = re.findall(r"[a-z]+|[A-Z]+|\d+|.", value[:_LONGEST_JUDGED])
    is_escaped = len(re.findall(r"%[0-9A-F]{2}", value)) * 2 > value.count("%") > 0
    is_varied = len(runs) * 2 > len(value) and len(set(value)) * 3 > len(value) * 2
    return is_varied and not is_escaped and not is_made_of_terms(value)


def is_unlike_a_name(value: str) -> bool:
    """Whether a word with a number has nothing of a variable's or a machine's name about it."""
    is_numbered = re.fullmatch(r"[A-Za-z_]{5,}[A-Za-z]\d{2,}", value)
    return bool(is_numbered) and not _PART_OF_A_NAME.search(value.lower())


def is_unlike_prose(value: str) -> bool:
    """Whether none of its words has an ending of grammar, or is a programmer's."""
    return not re.search(r"(?:ed|ing|ly|ion|ity|[^s]s)\b", value) and not _PART_OF_A_NAME.search(
        value
    )
