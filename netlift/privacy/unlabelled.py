"""Rules for a value whose place gives it away, though no word calls it a secret."""

import re

from netlift.privacy import shapes, values
from netlift.privacy.rule import QUOTE, Candidate, Rule
from netlift.privacy.rule_sets import RuleSet

_NAMES_NO_SECRET = re.compile(
    r"(?:^|_)(?:\w*IDS?|SHA\d*|MD5|HASH|DIGEST|\w*SUM|INTEGRITY|SRI|ETAG|FINGERPRINT|THUMBPRINT|PIN"
    r"|PUB\w*|SITE\w*|CERT\w*|ADDR\w*|WALLET|MINT|PROGRAM|CONTRACT|ACCOUNT|OWNER|TX\w*|NONCE|CURSOR"
    r"|VERSION|REV\w*|COMMIT|TAG|REF|BUILD|RUN|JOB|TRACE\w*|SPAN|REQUEST|CACHE|NAME|SLUG|PATH|DIR"
    r"|FILE|FOLDER|BUCKET|\w*SHEET|DOC|PROJECT|IMAGE|ICON|LOGO|PNG|GIF|PIXEL|DATA|EXPECTED|INPUT"
    r"|ALPHA\w*|CHAR\w*|CHALLENGE|STATE|PAGE|IDEMPOTENCY|FIXTURE|SAMPLE"
    r"|(?:ITEM|PLAYLIST|VIDEO|CHANNEL|ORG|TENANT|ZONE|WORKSPACE|TREASURY)$)(?:_|$)"
)
_IS_AN_ID = re.compile(r"[a-z]{2,}_\w+$|sha\d+-|[0-9A-Z]{26}$|Qm\w{44}$|baf[a-z2-7]{50,}$")


def _is_random(value: str) -> bool:
    is_mixed = not (value.islower() or value.isupper())
    is_plain = _IS_AN_ID.match(value) or values.is_placeholder(value) or shapes.is_path(value)
    return is_mixed and not is_plain and shapes.is_random(value.rstrip("="))


def _is_secret_variable(found: Candidate) -> bool:
    name = re.split(r"\\[nt]|\W", found.before.rstrip("=: \\\"'"))[-1]
    if re.search(r"(?:^|_)(?:PK|SIGNER|DEPLOYER)$", name) and re.fullmatch(
        r"(?:0x)?[0-9a-f]{64}", found.value
    ):
        return True
    is_public = _NAMES_NO_SECRET.search(name.upper())
    is_hex_key = len(found.value) in (32, 48) and shapes.is_hex(found.value)
    return len(found.value) <= 128 and not is_public and (is_hex_key or _is_random(found.value))


def _is_token(found: Candidate) -> bool:
    value = found.value
    return _is_random(value) or (len(value) >= 32 and len(value) != 40 and shapes.is_hex(value))


def _is_webhook_token(found: Candidate) -> bool:
    value = found.value
    if not re.search(r"(?i)hook|/services/", found.before) or re.match(r"[a-z]+_", value):
        return False
    if values.is_uuid(value):
        return found.before.endswith(("/webhook/", "/hook/", "/hooks/"))
    return _is_token(found) or (value.isalnum() and len(value) != 40 and shapes.is_random(value))


def _is_password_of_address(found: Candidate) -> bool:
    if found.before.endswith(("/ ", ":")):
        return shapes.may_be_chosen(found.value) or shapes.is_drawn_password(found.value)
    has_symbol = re.search(r"[!$%^&*#]", found.value)
    return bool(has_symbol) and shapes.may_be_secret(found.value)


_ASSIGNED = rf"(?:(?:[A-Z]{{2}}=|_[A-Z]{{2,}}: |SESSION_\w+=)(?:{QUOTE})?|[A-Z]{{2}} = {QUOTE})"
_ENDS = r"""$|[\s"'`\\;,\x1b]"""
_URL = r"""[^\s"'\\?]*"""
_LINK_WORDS = "invit|webhook|verify|confirm|activat|magic|reset|unsub"
_LINKS = rf"/(?:{_LINK_WORDS})[a-z_-]*/"
_HOOK = r"(?:[Ww]ebhook|WEBHOOK).*://|://hooks?\.|/(?:web)?hooks?/|/services/T"
_SESSION_COOKIE = r"(?:[._\t]sid|_session|[ \t]session)"

RULES = RuleSet(
    rf"{_ASSIGNED}[\w+/-]{{24}}|{_LINKS}|hc-ping|ode=[\w-]{{20}}|{_SESSION_COOKIE}[=\t]"
    rf"|{_HOOK}",
    # An environment variable.
    Rule(
        "secret",
        r"[\w+/-]{24,}=*",
        before=_ASSIGNED,
        after=_ENDS,
        accept=_is_secret_variable,
        is_guess=True,
    ),
    # A link that lets in whoever holds it.
    Rule(
        "secret",
        r"[\w-]{24,}",
        before=rf"""://[^\s"']*?{_LINKS}|[?&](?:oob|auth|access|invite|verification)_?[cC]ode=""",
        after=r"$|[^\w./-]|\.(?:\s|$)",
        accept=_is_token,
    ),
    # The last step of a webhook's address, on any host.
    Rule(
        "secret",
        r"[\w-]{20,}",
        before=rf"""(?:(?:[Ww]ebhook|WEBHOOK)[^/\n]*://|://hooks?\.){_URL}/"""
        rf"|://{_URL}/(?:(?:web)?hooks?|services/T[A-Z0-9]+)/(?:[\w-]+/)*",
        after=r"$|[^\w./-]|\.(?:\s|$)",
        accept=_is_webhook_token,
    ),
    Rule("secret", r"[0-9a-f-]{36}", before=r"hc-ping\.com/"),
    Rule("secret", r"[0-9a-f]{20}\b", before=r"(?:callback|/cb|oauth)\S*?[?&]code="),
    Rule(
        "cookie",
        r"[\w%.+/-]{24,}=*",
        before=rf"{_SESSION_COOKIE}=|\t\d+\t[\w.-]*(?:sid|session)\t",
        accept=lambda found: _is_random(found.value.replace(".", "").replace("%", "")),
    ),
    rough=rf"[A-Z]{{2}}(?:=| = {QUOTE})|_[A-Z]{{2,}}: |SESSION_|/(?:{_LINK_WORDS})|hc-ping|ode="
    r"|sid[=\t]|session[=\t]|ebhook|EBHOOK|/hook|/services/T",
)

_PASSWORD = r"[A-Za-z][\w!@#$%^&*-]{7,}"
_AFTER_ADDRESS = r"(?:@[\w.-]+\.[a-z]+|\[EMAIL\])`?(?::| [/|] | )`?"
_AT_DATABASE = r"@(?://|[\w.-]+:\d{4,5}\b)"
_ORACLE_TOOL = r"(?:expdp|impdp|sqlldr|rman target) "
# The second half of a login.
LOGINS = RuleSet(
    rf"{_AFTER_ADDRESS}{_PASSWORD}|{_AT_DATABASE}|{_ORACLE_TOOL}",
    Rule("password", _PASSWORD, before=_AFTER_ADDRESS, after=_ENDS, accept=_is_password_of_address),
    Rule(
        "password",
        _PASSWORD,
        before=r"""(?:^|[\s"'=])\w+[:/]""",
        after=_AT_DATABASE,
        accept=lambda found: shapes.may_be_secret(found.value),
    ),
    Rule("password", r"[A-Za-z][\w!#$%^*-]+", before=rf"{_ORACLE_TOOL}\w+/", after="@"),
    rough=rf"@|\[EMAIL|{_ORACLE_TOOL}",
)
