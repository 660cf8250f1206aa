"""Values that a rule takes for a secret, but whose own form or label shows that they are none.

A password can be any text, so each test asks for a form that nobody would choose as one.
"""

import re

from netlift.privacy.rule import Span

_REACH = 120
_LONGEST_JUDGED = 1000
_ASSIGNS = r"""(?:\\*["'])?(?: is|\s?[:=])?\s*(?:\\*["'`])?\Z"""

_HARMLESS_FORM = re.compile(
    r"sha(?:1-[\w+/]{27}=|256-[\w+/]{43}=|384-[\w+/]{64}|512-[\w+/]{86}==)"  # a file's integrity
    r"|arn:aws[\w-]*:[\w-]+:[\w-]*:\d*:[\w/:.*-]+"
    # A file, by its path or by a name that a program gave it.
    r"|(?=.*(?:[/\\]|[0-9a-f]{12}))(?:[A-Z]:)?[\w~./\\-]+\.(?:json|pem|crt|key|p8|p12|pfx|jks|pub|txt"
    r"|ya?ml|png|jpe?g|webp|gif|svg|pdf|csv|parquet|avro|jsonl|gz|zip|tar|zst|mp[34]|log|sql|sock)"
    # The slots of batch files and build tools.
    r"|%~?\d|(!|@@?|__)(?:(?:[A-Z]+_)*(?:KEY|TOKEN|SECRET|PASSWORD)|[a-z.]+\.password)\1"
    r"|\[?(?:YOUR[_-][A-Z_-]+|FILTERED|REDACTED|MASKED|HIDDEN)\]?"
    r"|not-(?:needed|set|required)|generate-(?:with|a|me)[a-z-]*"
    # Where a secret is kept.
    r"|(?:kv|secret)/data/[a-z_/-]+#[a-z_]+|ssm:/[a-z_/-]+|(?:os\.environ/|env:)[A-Z_]+"
    r"|@Microsoft\.KeyVault\([\w=:/.;-]+\)"
    # A form's field and its validation; a tokenizer.
    r"""|input\[\w+=\\*["']?\w+\\*["']?\]|#[a-z-]+-(?:input|field)"""
    r"|(?:required|nullable|sometimes)(?:\|[a-z_]+(?::\d+)?)+|[a-z]+\d+k_base"
)
_PUBLIC_LABEL = re.compile(
    r"(?i)(?:(?<![a-z])pub(?:lic|lishable)?[ _-]?key(?:token)?|fingerprint|thumbprint"
    r"|websocket-key|(?:partition|idempotency|cache)_?key"
    r"|(?:captcha|turnstile|data)[_.-]?site[_-]?key"
    rf"|(?<![\w/])checksum/[\w.-]+|using [a-z]+ key){_ASSIGNS}"
)
_ENDS_FIELD = r",(?:\r?\n|\Z|\\+[rn])"
# What must end the text before a value, what the value must be, and what must follow it.
_HARMLESS_PLACES = tuple(
    (re.compile(rf"(?:{before})\Z"), re.compile(value), re.compile(after))
    for before, value, after in (
        (r"arn:aws[\w-]*:[\w-]+:[\w-]*:\d*:[\w/:.-]*", r"[\w/:.*-]+", ""),
        (r"v=DKIM1;[\w =;]* ?p=", r"[\w+/=]+", ""),
        # A variable in an object's field, and the name of a certificate's secret.
        (r"\w: ", r"[a-z]+\d*(?:[A-Z][a-z]+)*(?:Password|Secret|Key|Token)\d?", _ENDS_FIELD),
        (r"\bsecret: ", r"(?:[a-z]+-)+(?:tls|cert|credentials)", ""),
        (r"(?:failed|denied) for user \W+", r"[\w.-]+", ""),
        (r"(?i:\b(?:redis|cache) key:? )", r"[a-z]+(?::[\w-]+){2,}", ""),
        (r"psql [^|;&]*-W ", r"[a-z]+(?:_[a-z]+)*_20\d\d", ""),
        # A template's filter, and the host after a slot for a password.
        (r"\{\{[^{}]*\| ?", r"[a-z][a-z0-9_]*", r" ?(?:\||-?\}\})"),
        (r"\| ?password_hash\(\W+", r"sha\d+|bcrypt|md5", ""),
        (r":<[\w-]+>", r"@[\w.-]+(?::\d+)?(?:/[\w-]*)?(?:\?\w+=\w+(?:&(?:w|appName)=\w+)*)?", ""),
        # A manual's login, and the name that a program's help gives to an argument.
        (r"(?i:\b(?:user(?:name)?|login)):", r"(?i)pass(?:word)?|token|api_?key", ""),
        (r"--[a-z-]+[ =]", r"PASSWORD|PASSPHRASE|TOKEN|SECRET", ""),
        # After a space, MySQL's -p asks for the password, and the word is a database.
        (r"(?:mysql|mariadb)[^|;&]* -p ", r"[a-z]+(?:_[a-z0-9]+)+", r" +[<>|]"),
        # AWS's guard against a repeated request, and the address of a coin's contract.
        (r'Client(?:Request)?Token\\*"\W+', r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", ""),
        (r"(?i:token)\W+", r"0x[0-9a-fA-F]{40}", ""),
    )
)
# The label of a form's field, in a file of translations.
_TRANSLATION = re.compile(
    r"Passwort|Kennwort|Contraseña|Senha|Palavra-passe|Wachtwoord|Hasło|Heslo|Lösenord|Passord"
    r"|Adgangskode|Salasana|Jelszó|Parol[aă]|Şifre|(?:\w+ )?[Пп]ароль|[^ -~]{0,8}"
    r"(?:密码|密碼|パスワード|비밀번호)[^ -~]{0,8}"
)
_PREFERENCE = re.compile(
    r"(?i) ?(?:theme|lang(?:uage)?|locale|currency|path|samesite)=[a-z/_-]{1,8}"
)
_STAND_IN_WORD = re.compile(r"(?i)your|here|placeholder|replace|x{4,}")
_PLAIN_WORD = re.compile(r"[a-z]{1,12}\d{0,2}|[A-Z]{1,12}|x+|X+")

_PUBLIC_LABELS = (
    r"(?:(?:TRUSTED |NEW )?CERTIFICATE(?: REQUEST)?|(?:RSA |PGP )?PUBLIC KEY(?: BLOCK)?"
    r"|(?:PGP|SSH) SIGNATURE|X509 CRL|DH PARAMETERS)"
)
# Only a whole block counts, since a private key may follow one that was cut.
_PUBLIC_BLOCK = re.compile(
    rf"-----BEGIN {_PUBLIC_LABELS}-----(?:[\sA-Za-z0-9+/=→]|\\++[nrt])*+-----END {_PUBLIC_LABELS}-"
)


def is_stand_in_key(text: str) -> bool:
    """Whether the text starts with a provider's prefix and mere words, as `xoxb-your-token`."""
    words = re.split("[_-]", re.split(r"[^\w-]", text[:100], maxsplit=1)[0])
    return all(map(_PLAIN_WORD.fullmatch, words)) and any(map(_STAND_IN_WORD.fullmatch, words))


def public_blocks(text: str) -> list[tuple[int, int]]:
    """Where the text holds certificates, public keys and signatures."""
    return [block.span() for block in _PUBLIC_BLOCK.finditer(text)]


def without_look_alikes(text: str, spans: list[Span]) -> list[Span]:
    """The spans of built-in rules that are left to mask."""
    blocks = public_blocks(text) if any(span.kind == "private_key" for span in spans) else []
    is_public = bytearray(len(text) if blocks else 0)
    for start, end in blocks:
        is_public[start:end] = b"\1" * (end - start)
    return [
        span
        for span in spans
        if not (blocks and span.kind == "private_key" and is_public[span.start])
        and not _is_look_alike(text, span)
    ]


def _is_look_alike(text: str, span: Span) -> bool:
    if span.kind not in ("secret", "password", "api_key", "cookie"):
        return False
    if span.end - span.start > _LONGEST_JUDGED:
        return False
    before, value = text[max(0, span.start - _REACH) : span.start], text[span.start : span.end]
    if re.fullmatch(r"pk_(?:live|test)_\w+", value):
        return re.search(r"(?i)publi|stripe|clerk", before) is not None
    if span.kind == "cookie":
        return all(map(_PREFERENCE.fullmatch, value.split(";")))
    if span.kind == "api_key":
        return is_stand_in_key(text[span.start : span.start + 100])
    if _HARMLESS_FORM.fullmatch(value) or _TRANSLATION.fullmatch(value):
        return True
    if _PUBLIC_LABEL.search(before[-50:]) and re.fullmatch(r"[\w+/-]{16,}=*", value):
        return not re.search(r"(?i)(?:passw|secret|private)\w* (?:for|of) ", before[-60:])
    return any(
        form.fullmatch(value) and after.match(text, span.end) and lead.search(before)
        for lead, form, after in _HARMLESS_PLACES
    )
