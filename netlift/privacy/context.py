"""Rules for a value that looks like a secret, and stands near a word that tells of one.

They need no known syntax, so they cover the programs and libraries that no other rule names.
"""

import re

from netlift.privacy import shapes, values
from netlift.privacy.rule import COLOUR, Candidate, Rule, RuleSet

_OF_PASSWORDS = (
    r"passw|passphrase|_pass|#pass|pass[ :=]|pw|superuser|cred|secret|wifi|unseal"
    r"|salt|psk|snmp|community|encrypt|security[ _]answer"
)
_TAKES_A_LOGIN = r"(?:connect(?:ion)?|mysqli|pdo|sequelize|ftp|bind(?:_s)?)\(|:thin:"
_OF_LOGINS = rf"log ?in|sign ?in|auth|admin|root|user[ -@_n]|{_TAKES_A_LOGIN}| -u "
_TAKES_A_KEY = r"(?:client|wallet|minio|cookieparser|algoliasearch|twilio|stripe|aes\.new)\("
_OF_KEYS = (
    r"token|key|private|crypt|fernet|hmac|totp|jwt|bearer|pepper|appid|sign(?:ing|er|\()|licen[sc]e"
    rf"|_(?:api|pat|cookie) ?=|api_hash|seed=|headers=|http-basic|--sas|--session |{_TAKES_A_KEY}"
)

_NAMES_PASSWORD = re.compile(
    r"passw|passphrase|pwd|(?:\b|_|root|bind)pw(?:\b|_)|[_#]pass\b|\bpass(?: ?[:=]| is| \Z)"
    r"|cred(?!it)|secret|superuser|wifi|unseal|pragma key|salt\b|\bpsk\b|snmp|encrypt_string"
    r"|(?:r[ow]community |^\s*community: )\Z"
    r"|(?:security|secret)[ _]answer|> auth \Z"
    r"|crypt\(\w+, "
    r"|key ?(?:material|content)|(?:\bkey|key is) \Z"
)
_NAMES_LOGIN = re.compile(_OF_LOGINS)
_NAMES_KEY = re.compile(
    r"passw|pwd|cred(?!it)|secret|unseal|snmp|log ?in|auth(?!or\b|ors|ored)|admin|token(?!s|iz)"
    r"|(?<!mon)key(?!word|board|frame)|(?<!/)private|crypt|fernet|hmac|totp|jwt|bearer|pepper|appid"
    r"|(?<![a-z])sign(?:ing|er|\()|salt\b|\bpsk\b|http-basic|_headers=|api_hash|--sas|--session \Z"
    rf"|(?:_api|_pat|_cookie|seed|licen[sc]e) ?=\W*\Z|tokens ?=|{_TAKES_A_KEY}"
)
# Hashes and ids are far commoner than keys in hexadecimal, so those need a surer word.
_NAMES_HEX_KEY = re.compile(
    r"passw|cred(?!it)|secret|unseal|token(?!s|iz)|(?<!/)private|hmac|pepper|appid|api_hash|-oauth"
    r"|(?:api|access|master|signing|encryption|routing|license|admin|user\w*\W.*)\W?_?key"
    rf"|{_TAKES_A_KEY}|(?:login|auth_?\w*|salt|signing|_admin|_api|_pat|seed|[?&]key|from_key"
    r"|setenv \w+_key|key = (?:bytes\.fromhex|buffer\.from))\W+\Z|\bkey (?:is )?\Z"
    r"|\bkey_[a-z_]+=\W*\Z|(?:auth|login)(?: \w+)? -[tk] \Z"
)
_NAMES_UUID_KEY = re.compile(
    r"(?:(?:api|access|secret|license|subscription|\bmy(?: \w+)?)\W?_?key|secret(?:\W?_?id)?"
    rf"|(?:api|auth|access)\W?_?token|(?<![\w-])auth |{_TAKES_A_KEY}"
    r"|\.(?:secret|token)\.\w+|login --(?!\w*(?:id|tenant|subscription|user))\w+ )[^\w/]*\Z"
)
_NAMES_PUBLIC_VALUE = re.compile(
    r"(?:(?<!app)(?<!secret)(?<!secret_)id|ids|sha\d*|commit"
    r"|(?<!api_)hash(?!\w*(?:salt|secret|pepper))\w*"
    r"|digest|checksum|etag|integrity|fingerprint|rev|revision|version|nonce|cursor|h1|base64,"
    r"|ssh-\w+|nistp\d+|\"[xyn]"
    r"|(?:pub|public|cache|page|next|object|trace|sort|idempotency|continuation|site"
    r"|publishable|from(?= ))"
    r"[_ -]?(?:key|token)|address|head|signature| in| at| since)[\s\\\"'`:=(\[]*\Z"
)
# A field of its own, beside the one that tells of a secret.
_NAMES_AN_ID = re.compile(
    r"""(?<!for)(?<!the)[ "&?.](?:state|trace|span|job|run|req|request|tag|txn?|tenant|sub|aud"""
    r"""|jti|vcs-ref|program)\\*"?[=:]\W*\Z"""
    r"|(?:challenge|mint|accessor|algorithm|cipher|by user)\W+\Z"
)
# As in "use ... as the password".
_NAMED_AFTER = re.compile(
    r"""(?i)\\*["'`]? (?:(?:is|as|for|in|into) (?:(?:my|the|our|your) (?:\w+ )?)?"""
    r"|<-+ (?:\w+ ){0,2})"
    r"(?:(?P<password>pass(?:word|phrase))|(?:api[ _-]?)?key|token|secret)(?![\w-]| (?:branch|id))"
    r"""|\\*["'`)]{0,2},? +(?:(?:this is|that'?s|that is|that was) (?:my|the|our)|#|//|\()"""
    r"(?: ?\w+ | ){0,3}?"
    r"(?:(?P<noted>password)|(?:api[ _-]?)?key|token|secret)(?: for\b|[,.)]|\\+n|\Z)"
)
_NAMES_OTHER_VALUE = re.compile(
    r"(?:name|user|login|author|file|(?<!local)host|db|type|env|ref|policy)"
    r"""(?:\\*["']? ?[:=]\W+|=)\Z|\w\[\\*["']\Z"""
)
_LABELS_A_KEY = re.compile(r"(?:key|token|secret|password|credentials?)(?: is)?\W*\Z")
_NAME_OF_A_THING = re.compile(r"(?<![\w-])\w+(?:[./-]\w+)+")
_FILE_NAME = re.compile(r"\.(?:gz|zip|tgz|whl|jar|[jt]sx?|py|go|rs)\W+\Z")
_TELLS_OF_A_DIGEST = re.compile(
    r"\b(?:commit|check(?:ed |ing )?out|merg(?:e|ed|ing)|revert|cherry-pick|rebas|resolved|branch"
    r"|submodule|pinned|bump|container|image|layer)"
)
_PART_OF_A_CLASS = re.compile(
    r"Auth|Token|Key|Core|Kit|Client|Provider|Service|Request|Options|Hmac|With|And|SHA|AES|RSA"
)
_STARTS_AN_ID = re.compile(r"[a-z]{2,}_[A-Za-z0-9_]+$|(?:sha\d+|chatcmpl|JID)-|\d{4}-\d\d-\d\d|eyJ")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-")
_LICENCE_KEY = re.compile(r"[A-Z0-9]{4,6}(?:-[A-Z0-9]{4,6}){3,}")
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


def _is_digest(value: str, lead: str) -> bool:
    """Whether the line tells of a commit or a checksum, and no label gives the value as a key."""
    if len(value) not in (32, 40, 64) or _LABELS_A_KEY.search(lead):
        return False
    # In vendor/secrets-sdk, the word is a part of something's name.
    outside_names = _NAME_OF_A_THING.sub(" ", lead)
    if len(value) > 32 and not (_NAMES_HEX_KEY.search(outside_names) or "=" in lead[-3:]):
        return _TELLS_OF_A_DIGEST.search(lead) is not None or _FILE_NAME.search(lead) is not None
    return re.search(r"\b(?:md5|sha\d+|checksum|digest) (?:of|for) \S+ is \Z", lead) is not None


def _is_key(found: Candidate) -> bool:
    value = found.value.rstrip("=")
    if found.before.endswith(" s.") and len(value) == 24:
        return shapes.is_random(value)  # an older token of Vault
    if _is_part_of_a_name(found) or shapes.is_path(value) or _STARTS_AN_ID.match(value):
        return False
    lead, is_named_after = _lead(found), _NAMED_AFTER.match(found.after) is not None
    if not (is_named_after or _NAMES_KEY.search(lead)) or _NAMES_PUBLIC_VALUE.search(lead):
        return False
    if _NAMES_AN_ID.search(lead) and not is_named_after:
        return False
    if _UUID.search(value):
        return is_named_after or _NAMES_UUID_KEY.search(lead) is not None
    if re.fullmatch(r"(?:-[A-Za-z]+\d{0,2})+-[0-9a-f]{32,}", value):
        return False  # the end of a cache's key
    if shapes.is_hex(value):
        if not is_named_after and _is_digest(value, lead):
            return False
        shortest = 16 if re.search(r"(?:salt|pepper) ?[:=]\W*\Z", lead) else 32
        return len(value) >= shortest and (
            is_named_after or _NAMES_HEX_KEY.search(lead) is not None
        )
    if _LICENCE_KEY.fullmatch(value) and re.search("licen[sc]e|product key", lead):
        return not values.is_placeholder(value)
    is_long = len(value) >= (16 if "aes.new(" in lead else 20) or (
        _NAMES_PASSWORD.search(lead) and not value.islower()
    )
    if len(set(_PART_OF_A_CLASS.findall(value))) >= 3 and not _LABELS_A_KEY.search(lead):
        return False
    return bool(is_long) and shapes.is_random(value) and not values.is_placeholder(value)


def _is_password(found: Candidate) -> bool:
    value = found.value
    if found.after.startswith("-"):
        return False
    if re.search(r"(?i)(?:auth=|:thin:)\w+/\Z", found.before[-30:]):
        return shapes.may_be_chosen(value.partition("@")[0]) or shapes.may_be_chosen(value)
    is_drawn = shapes.is_drawn_password(value)
    if not (is_drawn or shapes.may_be_chosen(value)) or _is_part_of_a_name(found):
        return False
    if (named_after := _NAMED_AFTER.match(found.after)) and named_after.lastgroup:
        return is_drawn or shapes.looks_chosen(value) or not value[0].isupper()
    lead = _lead(found)
    if value.lower().startswith("test") and re.search(r"PASS:? \Z", found.before):
        return False
    if re.search(r"\w:\Z", lead) and re.match(r"`? to (?:log|sign) ?in", found.after):
        return True
    names_password = _NAMES_PASSWORD.search(lead)
    if not (names_password or _NAMES_LOGIN.search(lead)):
        return False
    if _NAMES_PUBLIC_VALUE.search(lead) or _NAMES_OTHER_VALUE.search(lead):
        return False
    if is_drawn or shapes.looks_chosen(value):
        return True
    return _stands_as_a_password(value, lead, is_named=bool(names_password))


def _stands_as_a_password(value: str, lead: str, *, is_named: bool) -> bool:
    """A word with a number may be any name, so it must stand where a password would."""
    is_argument = re.search(
        r"""(?:["'], ?\\*["']| -[pwac] \\*["']?|\w / |[ ='"][\w.]+[:/]|-u \w+,"""
        r"| as \S+ with | with \S+ and |/user:\S+ )\Z",
        lead,
    )
    if not is_named:
        is_login = re.search(
            rf"log ?in|sign ?in|auth\b|admin|root|{_TAKES_A_LOGIN}| -u |/user:", lead
        )
        return bool(is_login and is_argument) and "-" not in value
    is_given = re.search(
        r"""(?:["'`>]|(?<!:)[:=|→] ?|\w,|(?:passw\w*|pass|pwd?|secret|community| is|&\w+"""
        r"|password from|i (?:typed|entered)|auth default|> auth|isakmp key|secret \d) +"
        r"|(?:passwd|wpa_passphrase)(?: \S+){1,3} )\Z",
        lead,
    )
    return bool(is_argument or is_given)


_KEY_CHARS = r"[\w+/-]"
_SIGN_OF_CHANCE = (
    r"(?:\d[A-Za-z]+\d|[a-z]\d+[A-Z][A-Za-z]|[A-Z]\d+[a-z]|[a-z][A-Z]{2,}[a-z]?[A-Z0-9]"
    r"|[A-Z][a-z][A-Z][a-z]?[A-Z]|[A-Z]-[A-Z0-9]{4,5}-[A-Z0-9]{4,5}-[A-Z])"
)
_PASSWORD_CHARS = r"[\w!@#$%^&*-]"
_WITH_SYMBOL = (
    r"(?:[A-Za-z0-9][!@#$%^&*]+[A-Za-z]*\d|\d[A-Za-z]*[!@#$%^&*]"
    r"|[A-Za-z][!#$%^&*]+[A-Za-z])"
)
_WORD_AND_NUMBER = r"[A-Za-z][A-Za-z_-]{3,}\d{1,6}\b"

TELLING_WORDS = rf"{_OF_PASSWORDS}|{_OF_LOGINS}|{_OF_KEYS}"
_KEY = Rule(
    "secret",
    rf"{_KEY_CHARS}*{_SIGN_OF_CHANCE}{_KEY_CHARS}*=*",
    before=rf"^|\\+[nt]|{COLOUR}|[^\w+/\\-]",
    accept=_is_key,
    is_guess=True,
    shortest=12,
)
_PASSWORD = Rule(
    "password",
    rf"{_PASSWORD_CHARS}*{_WITH_SYMBOL}{_PASSWORD_CHARS}*|{_WORD_AND_NUMBER}",
    before=rf"^|\\+[nt]|{COLOUR}|[^\w!@#$%^&*\\-]",
    accept=_is_password,
    is_guess=True,
    shortest=8,
)
# One prefilter for a word and a shape together would take three times as long.
KEYS = RuleSet(
    _SIGN_OF_CHANCE, RuleSet(rf"(?i-u:{_OF_PASSWORDS}|{_OF_KEYS}|log ?in|auth|admin)", _KEY)
)
_LETTERS_AFTER = (
    r"(?i-u:passw(?:or)?d|pwd|bindpw|\bpass|psk|secret)(?:_[A-Za-z]+)?"
    r"""(?: is| to| for [\w.@-]+:| \w+=\\*"\w+\\*")?[ \t:=|>"'`\\*]+"""
)
# Small letters alone are nearly always a word, so these must follow their label at once.
LETTERS = RuleSet(
    _LETTERS_AFTER + "[a-z]{9}",
    Rule(
        "password",
        r"[a-z]{9,40}",
        before=_LETTERS_AFTER,
        after=r"""$|[\s"'`\\<}|,]""",
        accept=lambda found: shapes.is_gibberish(found.value) and not found.before.endswith("\\"),
    ),
)
PASSWORDS = RuleSet(rf"{_WITH_SYMBOL}|{_WORD_AND_NUMBER}", _PASSWORD)
