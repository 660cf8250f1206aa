"""Values that a rule takes for a secret, but whose own form or label shows that they are none.

A password can be any text, so each test asks for a form that nobody would choose as one.
"""

import base64
import re

from netlift.privacy import labels, shapes
from netlift.privacy.rule import Span

_REACH = 120
_LONGEST_JUDGED = 1000
_ASSIGNS = r"""(?:\\*["'])?(?: is|\s?[:=])?\s*(?:\\*["'`])?\Z"""

_HARMLESS_FORM = re.compile(
    r"sha(?:1-[\w+/]{27}=|256-[\w+/]{43}=|384-[\w+/]{64}|512-[\w+/]{86}==)"  # a file's integrity
    # The start of a public key of RSA or an elliptic curve, in DER.
    r"|(?:MIIBIjANBgkqhkiG9w0BAQEFAAOC|MIICIjANBgkqhkiG9w0BAQEFAAOC|MFkwEwYHKoZIzj0CAQYI)[\w+/]+=*"
    r"|arn:aws[\w-]*:[\w-]+:[\w-]*:\d*:[\w/:.*-]+"
    # A file, by its path or by a name that a program gave it.
    r"|(?=.*(?:[/\\]|[0-9a-f]{12}))(?:[A-Z]:)?(?:[\w~./\\-]|=\d)+"
    r"\.(?:json|pem|crt|key|p8|p12|pfx|jks|pub|txt"
    r"|ya?ml|png|jpe?g|webp|gif|svg|pdf|csv|parquet|avro|jsonl|gz|zip|tar|zst|mp[34]|log|sql|sock)"
    # The slots of batch files and build tools.
    r"|%~?\d|(!|@@?|__)(?:(?:[A-Z]+_)*(?:KEY|TOKEN|SECRET|PASSWORD)|[a-z.]+\.password)\1"
    r"|\[?(?:YOUR[_-][A-Z_-]+|FILTERED|REDACTED|MASKED|HIDDEN)\]?"
    r"|[\[(](?i:filtered|redacted|masked|hidden|scrubbed|removed|omitted|not set|empty)[\])]"
    r"|not-(?:needed|set|required)|generate-(?:with|a|me)(?:-[a-z]{1,10})*"
    r"|(?i:change[_-]?(?:me|this)[_-](?:in|before|to)(?:[_-][a-z]{1,11})+)|(?:[TB]?[0X]{4,}[/-]?){3,}"
    # The start of every JWT, a type, and what prose says of an encoding.
    r"|eyJhbGci(?:O|Oi|OiJ\w{0,25})?(?:\.{3})?"
    r"|Uint8Array|&?(?:Option|Vec|Box|Arc|Cow|Secret|Zeroizing|Promise|Array|List)"
    r"<(?:[A-Za-z_&<>\[\]',;]|u8|[iu](?:32|64)|25519)*"
    r"|(?i:base64|sha-?256|utf-?8|argon2(?:id)?)-[a-z]+ed|workspace:[*^~]"
    r"|\d{1,4}-(?:byte|bit|char(?:acter)?|digit)|UTF-8|(?i:tbd)"
    # A call, which a generator of passwords would hardly ever spell.
    r"|(?:[A-Z][a-z]+){1,4}::[a-z_]{3,}\([\w&*.,\[\]]*\)?[?;]*"
    r"|[a-z]{3,}(?:[A-Z][a-z]+\d{0,2}){2,}\([a-zA-Z]*\)?"
    # A template in code, which makes its secret as it runs.
    r"|[a-z_-]{1,16}\$\{[A-Za-z_][\w.]*(?:\(.*\))?\}"
    # Code, a flag and a system's path.
    r"|\$(?:this|request|self|config)->[a-z_]{3,}\D*|&\[u8[\];,]*"
    r"|--(?![a-z-]*(?:pass|pwd|secret|token|key))[a-z]{2,}(?:-[a-z]+)*=[a-z][\w.-]*"
    r"|/(?:var|run|etc|opt|usr|tmp)(?:/[a-z0-9_.-]+)+"
    # Where a secret is kept.
    r"|@Microsoft\.KeyVault|(?:kv|secret)/data/[a-z_/-]+#[a-z_]+|ssm:/[a-z_/-]+|(?:os\.environ/|env:)[A-Z_]+"
    r"|\$[A-Z_]+(?:/[\w.-]+)+|projects/[\w-]+/locations/[\w/-]+|alias/[a-z/_-]+"
    r"|\$__(?:env|file)\{[\w/.]+\}?"
    r"|@Microsoft\.KeyVault\([\w=:/.;-]+\)"
    # A form's field and its validation; a tokenizer.
    r"""|input\[\w+=\\*["']?\w+\\*["']?\]|#[a-z-]+-(?:input|field)"""
    r"|(?:required|nullable|sometimes)(?:\|[a-z_]+(?::\d+)?)+|[a-z]+\d+k_base"
)
_PUBLIC_LABEL = re.compile(
    r"(?i)(?:(?:(?<![a-z])p|(?-i:(?<![A-Z])P))ub(?:lic|lishable)?[ _-]?key(?:token|hex|multibase)?"
    r"|fingerprint|thumbprint|websocket-key|(?:partition|idempotency|cache|dedupe?)_?key"
    r"|(?:pagination|\block|skip)_?token|api_?key_?id|children with the same key,"
    r"|public_(?:(?:re|h)captcha|turnstile|vapid)_key|DNSKEY(?: \d+){3}"
    r"|(?:captcha|turnstile|data)[_.-]?site[_-]?key"
    rf"|(?<![\w/])checksum/[\w.-]+|using (?:rsa|dsa|e[cd]dsa) key){_ASSIGNS}"
)
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_CACHE_KEY = (
    r"(?i)(?=.*(?:linux|macos|windows|darwin|ubuntu|cache|deps))(?:[\w.]{1,12}-){2,}[0-9a-f]{40,64}"
)
_TAKES_A_SECRETS_NAME = (
    r"(?:gcloud secrets|docker service create(?: --\S+ \S+)*)(?: versions \w+ \w+)? --secret[ =]"
    r"|(?:kubectl|oc) (?:-n \S+ )?(?:get|describe|delete|edit|patch) secrets? "
)
_NAME_OF_A_SECRET = (
    r"(?:[a-z]+-)+(?:tls|certs?)|basic-auth"
    r"|(?:[a-z]+-)*(?:api|aws|cloud|database|db|docker|gcp|git|github|mysql|postgres|redis|registry"
    r"|repo|smtp)-cred(?:entials|s)"
)
# Unlike a bare `key`, these name nothing but a secret.
_SECRET_LABEL = re.compile(r"""(?i)(?:token|api_?key|access_?key|secret|password)=["']?\Z""")
_ABOUT_SECRETS = (
    r"(?i:(?:password|secret|token|key)_?(?:header|policy|provider|algorithm|scheme|backend))"
    r"""["']? ?[:=] ?["']?"""
)
_ENDS_FIELD = r",(?:\r?\n|\Z|\\+[rn])"
# What must end the text before a value, what the value must be, and what must follow it.
_HARMLESS_PLACES = tuple(
    (re.compile(rf"(?:{before})\Z"), re.compile(value), re.compile(after))
    for before, value, after in (
        (r"arn:aws[\w-]*:[\w-]+:[\w-]*:\d*:[\w/:.-]*", r"[\w/:.*-]+(?:\\*\x22,)?", ""),
        (r"v=DKIM1;[\w =;]* ?p=", r"[\w+/=]+", ""),
        # A variable in an object's field, and the name of a certificate's secret.
        (r"\w: ", r"[a-z]+\d?(?:[A-Z][a-z]+)*(?:Password|Secret|Key|Token)\d?", _ENDS_FIELD),
        (r"[sS]ecret: \W?", _NAME_OF_A_SECRET, ""),
        # A tag in YAML, and a parameter in a list.
        (r": ", r"![a-z]+_[a-z]+", r" [^\s#]"),
        (r"\w, ", r"[a-z]+(?:[A-Z][a-z]+)*UR[IL]", ","),
        # These programs take a secret by its name.
        (_TAKES_A_SECRETS_NAME, r"[a-z]+(?:[_-](?:[a-z]+|v?\d{1,4}))+", ""),
        (r"--(?:set|update)-secrets[ =]\S+=", r"[\w-]+:\d{1,3}", ""),
        (r"vault[\w.-]+/(?:secrets|keys|certificates)/[A-Za-z0-9-]+/", r"[0-9a-f]{32}", ""),
        (r"(?:[pP]assword|[cC]redentials)Secret: ", r"[a-z]+(?:-[a-z]+)+", ""),
        # The key of a build's cache, a project or a record, and the id of a key.
        (r"(?i:(?<![\w.])(?<!api[ -])(?<!secret |access )keys?):? +'?", _CACHE_KEY, ""),
        (r"(?:projectKey|(?i:sonar.project_?key))\W+", rf"(?:[a-z]+[_-]){{2,}}{_UUID}", ""),
        (r"(?i:(?:message|entity|item|kms)_?key)\W+", _UUID, ""),
        (r"(?:partition|offset)[=:] ?\d+,? key[=:] ?", r"[\w-]+", ""),
        (r"(?i:(?:gpg|pgp)_?keys?)\W+", r"[0-9A-F]{16}|[0-9A-F]{40}", ""),
        # A setting about secrets, and an attribute of a template's tag.
        (_ABOUT_SECRETS, r"""["']?[A-Za-z][a-z-]+(?:[A-Z][a-z-]+)*-?\d{0,5}[a-z]{0,2}["']?""", ""),
        (r'\s(?:v-[a-z]+)?:[a-z-]+="', r"[a-z]+(?:[A-Z.][a-z]+)*", '"'),
        (r"\s:", r"[a-z]+(?:-[a-z]+)*=", '"'),
        # A member of an enumeration, the two fields of a form, and an alphabet.
        (r"(?:[A-Z][a-z]+){3,} = ", r"\d{1,4}", ","),
        (r" = ", r"(?:pw|pwd|pass|password)\d", r" (?:if|or) "),
        (r"\(.*\bpassword=", r"password\d", r"[,)]"),
        (r"""password\d?(?: [!=]==? |["'], ["'])""", r"password[12]", ""),
        (r"(?i:chars|charset|characters|alphabet)\W+", r"(?i:abcdefgh|0123456789abc)\S+", ""),
        # The id of a key, a login, and prose.
        (r"did:key:", r"z[A-Za-z0-9]+", ""),
        (r"gpg2? [^|;&]*(?:--export\S*|--armor|-key|-keys) ", r"[0-9A-F]{16}|[0-9A-F]{40}", ""),
        (r"[Pp]assword ", r"[A-Z][a-z]+</\w+>", ""),
        (r"passwd -[ludeS] ", r"[\w-]+", r"\s*\Z"),
        (r"password is ", r"[a-z]+ed[+/&][a-z]+ed", ""),
        (r"(?i:pin) is ", r"GPIO\d+", ""),
        # A length, a score or a colour.
        (r"", r"\d{1,4}(?:-\d{1,4}|\+)?", r" (?:char(?:acter)?s?|digits|bytes|bits)\b"),
        (r"(?i:(?<![a-z])(?:min|max|wrong|invalid)_\w*)[ :=]+", r"\d{1,4}", ""),
        (r"(?i:\bpass)\W+", r"\d{1,4}/\d{1,4}\.?|#[0-9a-f]{6}", ""),
        (r"(?i:\bpass)[=:] ?", r"\d{1,5}", r"(?i),? +(?:warn|fail|error|skip)"),
        # A parameter of a query, and the pattern of a search.
        (r"(?i:password) ?= ?", r"[@:](?i:password)", r"\Z|[\s,;)\"]"),
        (r"(?:sed|grep|rg) .*=", r"\.[*+]\$?(?:/\w*=?(?:\*+|\$\w+)?/g?)?|//p", ""),
        (r"sed .*=", r"(?:REDACTED|\*+)/g?", ""),
        (r"(?:failed|denied) for user \W+", r"[\w.-]+", ""),
        (r"(?i:\b(?:redis|cache) key:? )", r"[a-z]+(?::[\w-]+){2,}", ""),
        # A checksum that a function returns, or that CocoaPods lists by a library's name.
        (r"Hash\(\) => r?\W|\A  (?:[A-Z][a-z]+)+Auth: ", r"[0-9a-f]{40}", ""),
        # A template's filter, and the host after a slot for a password.
        (r"\{\{[^{}]*\| ?", r"[a-z][a-z0-9_]*", r" ?(?:\||-?\}\})"),
        (r"\| ?password_hash\(\W+", r"sha\d+|bcrypt|md5", ""),
        (r":<[\w-]+>", r"@[\w.-]+(?::\d+)?(?:/[\w-]*)?(?:\?\w+=\w+(?:&(?:w|appName)=\w+)*)?", ""),
        (r"://[\w-]*:", r"(?:[A-Z]+_)*(?:PASSWORD|TOKEN)", "@"),
        # A model's signature of its reasoning, which is longer than any that grants access.
        (r'"signature\\*": ?\\*"', r"[A-Za-z0-9+/]{100,}=*", ""),
        # A manual's login, and the name that a program's help gives to an argument.
        (r"(?i:\b(?:user(?:name)?|login)):", r"(?i)pass(?:word)?|(?:api_?)?(?:key|token)", ""),
        (r"--[a-z-]+[ =]", r"PASSWORD|PASSPHRASE|TOKEN|SECRET", ""),
        # After a space, MySQL's -p asks for the password, and the word is a database.
        (r"(?:mysql|mariadb)[^|;&]* -p ", r"[a-z]+(?:_(?:[a-z]+|v?\d+))+", r" +[<>|]"),
        # AWS's guard against a repeated request, and the address of a coin's contract.
        (r'Client(?:Request)?Token\\*"\W+', _UUID, ""),
        (
            r"(?i:(?<!api.|bot.)(?<!auth.)(?<!access.|secret.)token[01ab]?|token_?(?:in|out))\W+",
            r"0x[0-9a-fA-F]{40}",
            "",
        ),
    )
)
_PREFERENCE = re.compile(
    r"(?i) ?(?:theme|lang(?:uage)?|locale|currency|path|samesite)=[a-z/_-]{1,8}"
    r"| ?expires=[a-z]{3},| ?max-age=\d+| ?domain=[a-z.-]+"
    r"| ?[\w.-]+=(?:deleted|value\d?|true|false|yes|no|dismiss|accepted|necessary|essential|[01])"
)
_ENCODED_PEM = "LS0tLS1CRUdJTi"
_CERTIFICATE_LABEL = re.compile(
    rf"(?i)(?:certificate(?:[_-]?authority)?(?:[_-]data)?|ca_?(?:bundle|data|cert)|\.crt){_ASSIGNS}"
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
    blocks = public_blocks(text) if "-----END " in text else []
    is_public = bytearray(len(text) if blocks else 0)
    for start, end in blocks:
        is_public[start:end] = b"\1" * (end - start)
    return [
        span
        for span in spans
        if not (blocks and span.kind in ("private_key", "secret") and is_public[span.start])
        and not _is_look_alike(text, span)
    ]


def _is_encoded_certificate(before: str, value: str) -> bool:
    """Whether a PEM file in base64 is a certificate, with no private key after it."""
    # The gates would block a day for what reads as a provider's key inside it.
    if not re.fullmatch(r"[A-Za-z0-9+/]+=*", value) or re.search("[+/]A(?:KIA|SIA|Iza)", value):
        return False
    pem = base64.b64decode(value[: len(value) // 4 * 4])
    is_named = _CERTIFICATE_LABEL.search(before) is not None
    is_public = is_named or pem.startswith((b"-----BEGIN CERTIFICATE", b"-----BEGIN PUBLIC KEY"))
    return is_public and b"PRIV" not in pem


def _is_key_before_an_extension(before: str, value: str) -> bool:
    """Whether what reads as a file is a key, as in `?token=3f9a...c1.pdf`."""
    stem = re.match(r"[\w-]{20,}(?=[/.])", value)
    return bool(stem and _SECRET_LABEL.search(before[-20:]) and shapes.is_random(stem[0]))


def _is_look_alike(text: str, span: Span) -> bool:
    if span.kind not in ("secret", "password", "api_key", "cookie"):
        return False
    if text.startswith(_ENCODED_PEM, span.start):
        return _is_encoded_certificate(
            text[max(0, span.start - 50) : span.start], text[span.start : span.end]
        )
    if span.end - span.start > _LONGEST_JUDGED:
        return False
    before, value = text[max(0, span.start - _REACH) : span.start], text[span.start : span.end]
    if re.fullmatch(r"pk_(?:live|test)_\w+", value):
        return re.search(r"(?i)publi|stripe|clerk", before) is not None
    if span.kind == "cookie":
        return all(map(_PREFERENCE.fullmatch, value.split(";")))
    if span.kind == "api_key":
        return is_stand_in_key(text[span.start : span.start + 100])
    # A key stays one with a file's name after it.
    first_step = value.partition("/")[0] if "." in value else ""
    if (
        "/" in value
        and len(first_step) >= 12
        and first_step.isalnum()
        and not shapes.is_hex(first_step)
        and shapes.is_surely_random(first_step)
    ):
        return False
    if _HARMLESS_FORM.fullmatch(value):
        return not _is_key_before_an_extension(before, value)
    if labels.is_caption(before, value):
        return True
    if labels.is_identifier(before, value, text[span.end : span.end + 2]):
        return True
    if labels.repeats_its_name(before, value) or labels.points_to_a_secret(value):
        return True
    if _PUBLIC_LABEL.search(before[-50:]) and re.fullmatch(r"[\w+/-]{16,}=*", value):
        return not re.search(
            r"(?i)(?:passw|secret|private)\w* (?:for|of) |\bnot the ", before[-60:]
        )
    return any(
        form.fullmatch(value) and after.match(text, span.end) and lead.search(before)
        for lead, form, after in _HARMLESS_PLACES
    )
