"""Whether a value beside a word such as `password` is a secret, or code, or prose."""

import re
from functools import lru_cache
from typing import Literal

from netlift.privacy import shapes
from netlift.privacy.rule import Candidate

_Strength = Literal["password", "secret", "weak"]

_PLACEHOLDER = re.compile(
    r"\[[A-Z_]+\]?|\$[A-Z_][A-Z0-9_]*|\$[a-z_][A-Za-z_:]*|\$\d?|[$#]?\{.*|\$\(.*|<.*>|%\(?\w+\)?[s%]?"
    r"|(?i:[\w-]{0,12}?(?:x{4,}|\*{3,}|\.{3}|…|•{3,})[\w.*-]{0,12}"
    r"|(?:\w{1,6}[_-]){0,2}(?:your|insert|replace|enter)[_ -].*|.*[_-]here"
    r"|null|none|nil|undefined|true|false|redacted|placeholder)|\W{0,5}"
)
_COMMON_WORDS = frozenset(
    """a about above accepted again already also always an and any are argument as at auth
    authentication available bad be because been before being below blank bool boolean both but by
    bytes can change changed char checked compromised configured correct could created default
    different disabled does dict else empty enabled encrypted entered error exactly expired failed
    field file fine flag float for found from generated given good gone has hash hashed here hidden
    how identical if ignored in include incorrect input insecure instead int integer invalid is it
    its just kept known leaked left like list logged long lost mandatory masked missing must needed
    never new no not nothing now null number object of off ok okay omit on only option optional or
    parameter passed plaintext present prompt protected provided read ready really rejected required
    reset right rotated safe same saved secure see sent set short should shown simply so somewhere
    still stored str string strong text that the then there this to too type unchanged unknown unset
    updated use used using valid validated value varchar verified very via visible void was weak
    what when where which will with without working wrong yes you your
    alphanumeric obsolete auto random temporary match
    opaque skipped success stale static unique unused
    abgelaufen erforderlich falsch leer incorrecta incorreta obligatoire requis
    obligatoria obrigatória invalide valide gültig ungültig""".split()  # noqa: SIM905
)
# These describe a password in prose, but one that is set to them is that word.
_ALSO_CHOSEN = frozenset({"success", "temporary", "unique"})
_NOT_SECRET_KEYS = frozenset(
    """cache sort primary foreign partition idempotency public pub row object storage dedupe group
    lookup page next continuation eos bos pad unk mask sep cls cancellation s3 routing
    translation""".split()  # noqa: SIM905
)
_SECRET_KEYS = frozenset(
    """api access secret private auth signing encryption master license account subscription app
    client service admin bearer refresh session bot deploy shared ssh jwt hmac oauth security
    personal csrf xsrf id""".split()  # noqa: SIM905
)
_SHORT_FOR_PASSWORD = (
    "pass",
    "pwd",
    "pw",
    "psk",
    "senha",
    "kennwort",
    "bindpw",
    "rootpw",
    "dbpass",
    "storepass",
    "keypass",
    "requirepass",
    "masterauth",
)
_OF_LEXERS = ("start", "stop", "cancel", "wildcard", "split", "design", "special")
_OTHER_PASSES = ("first", "second", "render", "tests", "to", "boarding", "compiler", "lint")
# Labels in a user interface, and the names of Kubernetes' secrets.
_NOT_SECRETS = {"password": ("forgot", "show", "hide"), "secret": ("existing", "pull", "tls")}
_NAME_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_NAME_SUFFIXES = re.compile(
    r"(?i)(?:[_-]?(?:\d|base|b64|value|prod|production|dev|staging|live|test|old|new|confirmation))?$"
)
_SECRET_WORD = re.compile(r"(?i)pass|pwd|secret|token|key|cred|auth")
_IDENTIFIER = re.compile(r"[!*&@:]?[A-Za-z_$]+(?:(?:64|32|256)[A-Za-z_]*)?[?!:.]?")
_ATTRIBUTE = re.compile(r"[!*&]?[A-Za-z_$]\w*(?:(?:[?!]?\.|::)[A-Za-z_]+\d{0,2}[A-Za-z_]*)+[!?:.]?")
_PATH = re.compile(
    r"(?:~|\.{1,2})/.*|/[a-z_.][\w.-]*(?:/[a-z_.][\w.-]*|/\d+)*/?|/(?:Users|home)/.*|(?!base64)\w+://.*|.*\.(?:pem|json|txt)"
)
_UUID = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_VERSION = re.compile(r"[\^~>=<v]*\d+(?:\.[\dx]+){1,3}(?:-\w+)?")
# A tag, an anchor or an alias in YAML.
_YAML_MARK = re.compile(r"!(?:Ref|Sub|GetAtt|Join|ImportValue|If|vault|secret|ENV)|[&*][a-z_-]+")
# Where a secret is kept, as Docker's and Google's tools name it.
_REFERENCE = re.compile(
    r"id=[\w.-]+|projects/[\w-]+/secrets/.*|[a-z-]+:latest"
    r"|(?:[a-z]+-)+(?:password|secret|token|key|credentials)-v\d+"
)
_CMDLET = re.compile(r"(?:Get|Read|New|Invoke|Import|Convert(?:To|From))-(?:[A-Z]+[a-z]+)+")
_LONGEST_JUDGED = 200


def is_placeholder(value: str) -> bool:
    """Whether it is a mask, a variable, a template's slot or a stand-in like `your-key-here`."""
    return _PLACEHOLDER.fullmatch(value[:_LONGEST_JUDGED]) is not None


def is_uuid(value: str) -> bool:
    return _UUID.fullmatch(value) is not None


def names_a_public_key(before: str) -> bool:
    """Whether the text ends in a label such as `cache key:` or `Idempotency-Key:`."""
    label = re.search(r"(?i)([a-z0-9]+)[ _-](?:key|token)(?: is)?\W+\Z", before[-40:])
    return label is not None and label[1].lower() in {*_NOT_SECRET_KEYS, "from"}


def is_common_word(value: str) -> bool:
    return value.lower().rstrip(".:!?") in _COMMON_WORDS


def looks_generated(value: str, shortest: int) -> bool:
    """Whether digits and letter case change too often for this to be made of words."""
    value = value[:_LONGEST_JUDGED]
    if len(value) < shortest or " " in value:
        return False
    if re.fullmatch(r"[0-9a-fA-F-]+|(?=.*\d.*[A-Z])[A-Z2-7]{16,}", value):
        return True
    runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", value)
    in_words = sum(len(run) for run in runs if len(run) > 3 and not run.isupper() and run.isalpha())
    changes = len(re.findall(r"[a-z](?=[A-Z\d])|\d(?=[A-Za-z])|[A-Z](?=\d)", value))
    return changes >= 2 and (changes * 5 >= len(value) or in_words * 5 < len(value) * 3)


def holds_generated_word(value: str, shortest: int) -> bool:
    """Whether it holds a long random word or is a UUID. `cache-v2-x86_64` does not count."""
    words = re.findall(r"[A-Za-z0-9+/]{12,}", value[:_LONGEST_JUDGED])
    return bool(_UUID.fullmatch(value)) or (
        len(value) >= shortest and any(looks_generated(word, 12) for word in words)
    )


def is_code(found: Candidate) -> bool:
    """Whether it is a call, an attribute, a path or a version, rather than a literal."""
    value = found.value[:_LONGEST_JUDGED]
    is_path = _PATH.fullmatch(value) and not (value[0] == "/" and holds_generated_word(value, 20))
    if is_path or _VERSION.fullmatch(value) or _REFERENCE.fullmatch(value):
        return True
    if value[0] == "?" and re.search(r"\$\{\w+:\Z", found.before):
        return True  # a shell's message for a variable that is not set
    if found.is_quoted:
        return False
    if found.after.startswith(">") and re.fullmatch(r"\$?[a-z_][A-Za-z_]*\??-", value):
        return True  # a member in PHP or C
    if found.before.endswith("= ") and _CMDLET.fullmatch(value):
        return True
    if found.before.endswith(": ") and _YAML_MARK.fullmatch(value):
        return True
    if found.after[:1] in ("(", "[", "<", "{") and not found.after.startswith("</"):
        return re.fullmatch(r"[\w.$:!?*-]+", value) is not None
    return _ATTRIBUTE.fullmatch(value) is not None and not looks_generated(value, shortest=20)


def is_secret(name: str, found: Candidate, *, is_shell_style: bool) -> bool:
    """Whether the value given to `name` is a secret. `is_shell_style` is for `name=value`."""
    strength, value = _strength(name), found.value
    if (name == "PASS" and not is_shell_style) or (
        name == "pass" and re.fullmatch(r"\d{1,4}", value)
    ):
        return False  # a test's result
    if strength is None or is_placeholder(value) or is_code(found):
        return False
    if strength == "weak":
        if re.fullmatch(r"[A-Z_]*(?:CREDS|CREDENTIALS|AUTH)", name):
            is_login = re.fullmatch(r"[\w.@-]+:[^\s$/:{]{8,}", value)
            return bool(is_login) or holds_generated_word(value, shortest=16)
        return _is_weakly_named_secret(name, value) and not names_a_public_key(found.before)
    if len(value) < (3 if strength == "password" else 6):
        return False
    if is_common_word(value):
        is_set = strength == "password" and (is_shell_style or found.is_quoted)
        return is_set and value.lower().rstrip("!") in _ALSO_CHOSEN
    if found.is_quoted:
        return not is_label(value, strength)
    if not _IDENTIFIER.fullmatch(value) or looks_generated(value, shortest=12):
        return True
    if strength == "password" and shapes.is_jumbled(value):
        return True
    return _is_bare_word_a_secret(name, found, strength, is_shell_style)


@lru_cache(maxsize=4096)
def _strength(name: str) -> _Strength | None:
    """How surely a value of this name is secret; None for names such as `bypass` and `monkey`."""
    words = [word.lower() for word in _NAME_WORDS.findall(_NAME_SUFFIXES.sub("", name, count=1))]
    if not words or name == "OLDPWD":
        return None
    last, qualifier = words[-1], words[-2] if len(words) > 1 else ""
    if qualifier in _NOT_SECRETS.get(last, ()):
        return None
    if last.endswith(("password", "passwd", "passphrase", "passcode", "passwort")):
        return "password"
    if name.isupper() and re.search(
        r"(?:SQL|SSH|DB|PG|FTP|SMTP|MAIL|ADMIN|ROOT)(?:PASS|PWD)$", name
    ):
        return "password"
    if last in _SHORT_FOR_PASSWORD:
        return None if qualifier in _OTHER_PASSES else "password"
    if last.endswith(("secret", "apikey", "accesskey", "secretkey", "authtoken", "sessid")):
        return "secret"
    if last in ("key", "token"):
        if qualifier in _NOT_SECRET_KEYS:
            return None
        is_variable = last == "token" and name.isupper() and qualifier not in _OF_LEXERS
        return "secret" if qualifier in _SECRET_KEYS or is_variable else "weak"
    is_weak = last.endswith(("token", "sessionid", "credential", "credentials", "creds"))
    return "weak" if is_weak or last in ("auth", "sig", "signature") else None


def _is_weakly_named_secret(name: str, value: str) -> bool:
    """Whether the value of a vague name, such as `key` or `token`, itself looks secret."""
    lowered = name.lower()
    if "token" in lowered:
        is_literal = re.fullmatch(r"[a-z]{3,}\d{3,}|[a-z]{16,}", value) is not None
        # A flag takes no variable without a dollar sign.
        is_literal = is_literal or (name.startswith("-") and len(value) >= 20 and value.isalnum())
        return is_literal or looks_generated(value, shortest=10)
    if lowered.endswith("sessionid") and not name.islower() and not name.isupper():
        return False
    is_digest = _UUID.fullmatch(value) or re.search(r"(?:^|[:-])[0-9a-f]{32,}$", value)
    if is_digest and (name in ("key", "Key", "signature") or ":" in value):
        return name.isupper() and _UUID.match(value) is not None  # an id and its secret
    return holds_generated_word(value, shortest=16)


def is_label(value: str, strength: _Strength) -> bool:
    """Whether quoted text describes a secret instead of being one."""
    if " " in value:
        is_message = _SECRET_WORD.search(value) or re.match("[A-Z][a-z]+ [a-z]", value)
        if strength == "secret" and not is_message and re.fullmatch(r"[a-z]+(?: [a-z]+)+", value):
            return any(map(is_common_word, value.split()))
        return strength != "password" or bool(is_message) or len(value) > 64
    return bool(re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+|Password:?", value))


def _is_bare_word_a_secret(
    name: str, found: Candidate, strength: _Strength, is_shell_style: bool
) -> bool:
    """Whether unquoted letters are a secret, as in a shell, rather than a variable or type."""
    value = found.value
    if found.after[:1] in (",", ")") or "_" in value:
        return False
    if is_shell_style:
        return name.isupper() or name.startswith("-") or value.lower() not in name.lower()
    ends_line = re.match(r"\s*$|\\+[nru]|\x1b| #", found.after) is not None
    return (
        ends_line
        and value.islower()
        and (name.isupper() or value not in name.lower())
        and (strength == "password" or len(value) >= 10)
    )
