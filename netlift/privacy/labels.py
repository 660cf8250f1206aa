"""Text that names or describes a secret where one could stand: constants, messages and captions."""

import re

from netlift.privacy import shapes

_NAME = re.compile(r"""([\w.-]+)\\*["']?\]?(?:: \w+)?(\s*(?:=>|:=|[:=])\s*)(\\*["'`])?\Z""")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_IN_WORDS = re.compile(r"_?[A-Za-z]+(?:[ ._:/-][A-Za-z]+)*(?:[._:-]v\d)?")
_NOUNS = frozenset({"key", "token", "secret", "password", "apikey", "session", "jwt", "bearer"})
# What programs call their headers, fields, errors and mock values.
_QUALIFIERS = frozenset(
    """access api app auth client csrf current error expired header id invalid missing my new old
    refresh reset revoked session user valid version x xsrf""".split()  # noqa: SIM905
)
_MADE_UP = frozenset({"mock", "mocked", "fake", "dummy", "example", "sample", "stub", "test"})
_OF_FAILURES = frozenset(
    """auth change changed confirm err error errors expired forgot incorrect invalid mismatch
    missing required reset short too update weak wrong""".split()  # noqa: SIM905
)
# A constant with one of these words says where a secret is shown, sent or kept.
_OF_PLACES = frozenset(
    """arg attr column env event extra field header hint input kind label method mode option param
    placeholder pref prefs prop route scheme screen selector type""".split()  # noqa: SIM905
)
_OF_FORMS = frozenset({"client", "current", "new", "old"})
_CHOSEN = frozenset({"my", "super", "top", "very", "admin", "root"})
# Keys and tokens are issued, but people make these up as they do passwords.
_CHOSEN_KEYS = frozenset(
    {"admin", "encryption", "jwt", "master", "private", "root", "secret", "shared", "signing"}
)
_NO_LOOKUP_KEYS = _CHOSEN_KEYS | {"access", "api", "hmac", "license"}
_OF_FIELDS = frozenset({"data", "id", "name", "state", "type", "user", "version"})
_OF_CODE = _NOUNS | {"array", "bytes", "data", "hash", "seed", "string"}
_TECHNICAL = re.compile(
    r"(?i)(?:ed|x)25519|secp256k1|argon2|ipv[46]|base64|sha256|uint8|oauth2|pkcs8|x509|aes256|p256"
)
_MARKS_OF_CODE = re.compile(
    r"""(?=.*(?:\[.+\]|\(.+\)|:/|^[A-Z]\w+:[A-Z][a-z]+Key$|^#[a-z]+[A-Z_-]|\.\w+\.|/.+[/#_-]))"""
    r"""[A-Za-z_\[\]()#%/:.@=+'"\\-]+(?:v\d)?"""
)
_REVERSED_DOMAIN = re.compile(r"(?:com|org|io|net|dev)(?:\.[a-z]+){1,3}\.[A-Za-z_.]+")

_MESSAGE = re.compile(
    r"(?i)(?:(?:must|should) (?:be|have|contain|match|not) |at least \d|(?:min|max)(?:imum)?\.? \d"
    r"|(?:is|field) required|(?:is )?too (?:short|long|weak)|can(?:'t|not) be "
    r"|does(?: not|n't) match)(?:[A-Za-z ,.()-]|\b\d+\b)*|Password ?\*|Confirm(?:ation)?"
)
_CAPTION = re.compile(
    r"(?i)(?:[^\W\d]+[ '’-]){0,3}(?:passwort|kennwort|contraseña|senha|palavra-passe|wachtwoord"
    r"|hasło|heslo|lösenord|passord|adgangskode|salasana|jelszó|parol[aă]|şifre|пароль|mot de passe"
    r"|kata sandi|mật khẩu|كلمة (?:المرور|السر)|סיסמה|पासवर्ड|รหัสผ่าน"
    r"|schlüssel|clé|clave|chave|chiave|sleutel|klucz|nyckel|ключ|токен|jeton|geheimnis)"
    r"(?: [^\W\d]+){0,3}[:?]?"
)
# No caption is an environment variable's value, or says "my", "super" or "strong".
_ENVIRONMENT_VARIABLE = re.compile(r"""[A-Z]=\\*["']?\Z""")
_CHOSEN_ABROAD = re.compile(
    r"(?i)^(?:meine?|minha|meu|mi|mia|mon|ma|mijn|moje|мой)[ -]|^我的|\bsuper\b|-(?:forte|fuerte)$"
)
_CJK_NOUNS = "密码|密碼|密钥|令牌|パスワード|キー|トークン|비밀번호|토큰"
_CJK_CAPTION = re.compile(rf"(?:API ?)?[^ -~]{{0,8}}(?:{_CJK_NOUNS})[^ -~]{{0,12}}")


def _words(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(re.sub(r"(?<![A-Za-z])v\d$", "Version", text))]


def _is_in_words(text: str) -> bool:
    """Whether its letters make words, unlike those that were drawn at random."""
    words = _words(re.sub(r"(?i)^x-", "", text))
    return all(len(word) > 1 and (len(word) < 5 or not shapes.is_gibberish(word)) for word in words)


def is_caption(before: str, value: str) -> bool:
    """Whether it is the label of a form's field in some language, or a message about its value."""
    # In small letters, `senha` or `mein passwort` may be what somebody chose.
    is_capitalized = not value[0].islower() and _CAPTION.fullmatch(value)
    if not (is_capitalized or _CJK_CAPTION.fullmatch(value) or _MESSAGE.fullmatch(value)):
        return False
    return not _ENVIRONMENT_VARIABLE.search(before[-8:]) and not _CHOSEN_ABROAD.search(value)


def is_identifier(before: str, value: str, after: str) -> bool:
    """Whether it is a variable or a type in code, such as `Ed25519PublicKey` or `argon2_hash`."""
    is_in_code = re.search(r"(?:[:,|] | = |[(,] ?\w+=|^\s*)\Z", before) and re.match(
        r"[,)]|\Z| [|{=]", after
    )
    # A line's end is no sign of code, unless the value took the comma or brace before it.
    if not is_in_code or not (after or value.endswith((",", "{"))):
        return False
    name = _TECHNICAL.sub("_", value.lstrip("&*@").rstrip(",{"))
    if not re.fullmatch(r"[A-Za-z_.]+", name):
        return False
    words = _words(name)
    is_in_words = _is_in_words(name) and _CHOSEN.isdisjoint(words)
    is_marked = value[0] in "&*@" or _TECHNICAL.search(value) or len(words) > 2
    return bool(is_marked) and is_in_words and not _OF_CODE.isdisjoint(words)


def points_to_a_secret(value: str) -> bool:
    """Whether it is a selector, a message's key or a reference, such as `env(DB_PASSWORD)`."""
    if not _MARKS_OF_CODE.fullmatch(value):
        return False
    words = _words(value)
    if re.fullmatch(r"[\w.]+", value) and (_OF_FAILURES | _OF_PLACES).isdisjoint(words):
        return False
    # A selector ends in what it selects, and a call has more about it than two plain words.
    is_selector = re.fullmatch(r"#[\w-]+", value)
    if is_selector and words[-1] not in _NOUNS | _OF_PLACES | _OF_FAILURES:
        return False
    if re.fullmatch(r"[A-Z][a-z]+\([A-Z]?[a-z]+\)", value):
        return False
    return _is_in_words(value) and not _NOUNS.isdisjoint(words) and _CHOSEN.isdisjoint(words)


def _is_lookup_key(name: list[str], words: list[str]) -> bool:
    """Whether a key in plain words is that of a dictionary or a store."""
    if any(len(word) > 12 or "secret" in word or "pass" in word for word in words):
        return False
    is_field = len(words) > 1 and words[-1] in _OF_FIELDS
    if is_field and _NO_LOOKUP_KEYS.isdisjoint(name):
        # One word may be the program's name. More may be a phrase that somebody chose.
        return len(set(words) - {*name, *_NOUNS, *_QUALIFIERS, *_OF_FIELDS}) <= 1
    # Nobody chooses these keys, so words name one.
    is_issued = name[-2:-1] in (["id"], ["account"], ["ssh"], ["subscription"])
    return is_issued and len(words) <= 3


def repeats_its_name(before: str, value: str) -> bool:
    """Whether the value says no more than its name, as in `CSRF_TOKEN = "X-CSRF-Token"`."""
    named = _IN_WORDS.fullmatch(value) and _is_in_words(value) and _NAME.search(before[-70:])
    if not named:
        return False
    name, words = _words(named[1]), _words(value)
    is_constant = bool(named[3]) and named[2] != "="
    if name[-1:] == ["key"] and _is_lookup_key(name, words):
        return True
    if not name or _NOUNS.isdisjoint(words):
        return False
    is_place = not _OF_PLACES.isdisjoint([*name, *words[:-1]]) and "secret" not in words
    if is_constant and is_place and set(words) <= {*name, *_NOUNS, *_OF_PLACES, *_QUALIFIERS}:
        return True
    if len(words) == 1:
        # A member of an enumeration. Anywhere else, `password` may well be the password.
        is_member = value.istitle() or (named[1] != value and "=" in named[2])
        return is_constant and words == name and is_member
    if is_constant and words == name:
        # `DB_PASSWORD = "db_password"` may be the password. `new_password` is a form's field.
        is_chosen = name[-1] in ("password", "secret") or not _CHOSEN_KEYS.isdisjoint(name)
        is_field = not (_OF_FAILURES | _OF_PLACES | _OF_FORMS).isdisjoint(set(name) - {"auth"})
        return is_field or not is_chosen
    rest = set(words) - set(name) - _NOUNS
    if name[-1] in ("key", "token"):
        is_storage_key = is_constant and _REVERSED_DOMAIN.fullmatch(value) and "secret" not in words
        is_generic = rest <= _QUALIFIERS | _MADE_UP and _CHOSEN_KEYS.isdisjoint([*name, *words])
        return bool(is_storage_key) or (is_generic and "password" not in words)
    # People do choose `my-secret` and `db-password`, so these need a word of an action or error.
    is_about_one = not _OF_FAILURES.isdisjoint(set(name) - {"auth", "confirm"})
    return is_constant and is_about_one and rest <= _OF_FAILURES
