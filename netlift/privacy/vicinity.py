"""What the words around a value say of it: that it is a password, a key, or something public.

Names are split into their words, so `dbPassword`, `DB_PASSWORD` and "db password" read alike. Of a
word that tells of a secret and one that explains the value away, the nearer wins.
"""

import re
from functools import cached_property

from netlift.privacy.rule import COLOUR, Candidate

REACH = 200
_LINES_ABOVE = 3
# Each mask shortens the text, and would bring ever more values within reach.
_MOST_MASKS = 3

# The names of calls that are given a login or a key.
_CONNECTS = r"(?:connect(?:ion)?|mysqli|pdo|sequelize|ftp|bind(?:[ _]s)?)\(|:thin:|/user:| -u "
_OPENS_A_CLIENT = (
    r"(?:client|api|sdk|init(?:ialize)?|configure|github|wallet|minio|parser|algoliasearch|twilio"
    r"|stripe)(?:\.new)?\("
)
# Each word below holds one of these.
STEMS = (
    r"pass|pw|psw|psk|cred|secret|unlock|[ _-]locked|unseal|wi[ _-]?fi|wpa|crypt|salt|pepper|snmp"
    r"|community|security[ _]answer"
    r"|superuser|log(?:ged)?[ _-]?[io]n|sig(?:[ -@_`\\\]]|n[ _(-]|nature|nin|ner)|user[ -@_n]|admin"
    r"|root|auth|token|key|bearer|otp|hmac|aes|jwt"
    rf"|fernet|cookie|licen[sc]e|private|appid|api[ _-]?hash|seed=|_(?:api|pat) ?=|--sas|-session"
    rf"|http-basic|headers=|{_CONNECTS}|{_OPENS_A_CLIENT}"
)

ABROAD = (
    "contraseña|senha|mot de passe|kennwort|wachtwoord|hasło|şifre|lösenord|salasana|heslo|jelszó"
    "|kata sandi|mật khẩu|парол|كلمة المرور|סיסמה|密码|密碼|パスワード|비밀번호"
)
PASSWORD = re.compile(
    r"\b(?:\w*pass(?:words?|wd|phrase|code|wort)|(?:root|bind|user)?pwd?|psw|psk|(?:db|ssh|store"
    r"|key)pass"
    r"""|pass(?=["']? ?[:=]| is| for| encoding| \Z)|creds?|credentials?|secret|superuser|unlock"""
    r"""|(?<= )locked|unseal|wi ?fi|wpa\d?"""
    r"|encrypted(?=[, ])|encrypt(?= string|\(\w+, )|salt|pepper|snmp\w*"
    r"|(?:r[ow])?community(?=:? \Z)|security answer"
    r"|pragma key|key ?(?:material|content)|key(?=(?: is)? \Z)|auth(?= (?:default )?\Z))\b"
    rf"|{ABROAD}"
)
LOGIN = re.compile(
    r"\b(?:log(?:ged)? ?[io]n|sign ?in|user(?: ?name|(?=[ -@]))|setuser|admin|root|auth"
    rf"|authenticate)\b|{_CONNECTS}"
)
# Hashes and ids are far commoner than keys in hexadecimal, so those need one of these.
SURE_KEY = re.compile(
    r"\b(?:\w*(?:secrets?|token(?! count)|apikeys?|password|passwd)|creds?|credentials?|bearer|hmac"
    r"|auth session|x \w+ session|psk|unseal|salt|pepper|appid|api hash|oauth|(?<!/)private"
    r"|\w*key(?=(?: is| [a-z]+=)?\W*\Z)"
    r"|(?:auth\w*|login|signing|admin|api|pat|seed)(?=(?: \w+)?(?: -[tk]| --\w+)?\W+\Z)"
    r"|(?:api|access|master|signing|encryption|routing|licen[sc]e|admin|app|write|my|the) keys?)\b"
    rf"|\bkey\W+(?:bytes\.fromhex|buffer\.from)|aes\.new|{_OPENS_A_CLIENT}"
)
KEY = re.compile(
    r"\b(?:(?!mon)\w*keys?|tokens(?= ?[=:])|o?auth(?!or\b|ors|ored)\w*|\w*crypt\w*|fernet|t?otp|aes"
    r"|jwt"
    r"|\w*cookie|licen[sc]e|sign(?:ing|er|(?=\())|http basic|headers(?==)|sas|session(?= \Z))\b"
    rf"|{SURE_KEY.pattern}"
)
_PUBLIC_KEY = re.compile(
    r"\b(?:pub|public|publishable|cache|page|next|object|sort|partition|primary(?! key\\*\x22)"
    r"|foreign|row|site"
    r"|idempotency|continuation|pagination|sync|resume|change|host|web ?socket|dedupe?|gpg|pgp"
    r"|duplicate|restore|lock|skip|message|kms|marker|trace|from(?= key:? \Z)|recv|public ed"
    r"|client request) ?(?:key|token)s?\b"
)
_PUBLIC = re.compile(
    r"\b(?:(?:[ugpoc]|uu|gu|ul|k|tx|nano|client|object|request)?(?<!secret )ids?|sha\d*|\w*sum|md5"
    r"|(?<!api )\w*hash(?:es)?|\w*dkim\d?|gz|zip(?=:)|auth0(?=\|)|csproj|node ?key|h1|crc\w*|digest"
    r"|e ?tag|integrity|fingerprint|thumbprint|serial|rev|revision"
    r"|version|commit|merged?|revert|checked out|checkout|nonce|cursor|marker|state|challenge"
    r"|trace\w*|span|req|request|ray|tx|txn|transaction|address|addr|mint|program|contract|pub"
    r"|public\w*|pubkey|ssh rsa|ssh ed25519|nistp\d+|signature|cert\w*|modulus|base64(?=,)|boundary"
    r"|build|job|run|ref|slug|name|file|path|dir|folder|bucket|image|container|layer|pod|branch|tag"
    r"|head|correlation|alphabet|chars\w*|accessor|iv|aud|sub|jti|match|algorithm|cipher|tenant"
    r"""|policy|x5t|p256dh|continuation|by user|(?<=")[xyn](?=\\*"))\b"""
)
# Without a word of a secret, these explain a value too.
_MAY_EXPLAIN = re.compile(
    r"\b(?:after|before|offset|block|reference|video|doc|document|\w*sheet|order|invoice|ticket"
    r"|tracking|expected|accept|pin|ipfs|peer|node|chunk|class|selector|model|sig|base64|b64|data"
    r"|get|find|fetch|load|delete|user|owner|account|wallet|ecdsa|dkim\d?|verification"
    rf"|sid|treasury|symbol|minisign|ssh|playlist|item|channel|project|txt)\b|{_PUBLIC.pattern}"
)
# As in "use ... as the password".
_NAMED_AFTER = re.compile(
    r"""(?i)\\*["'`]? (?:(?:is|as|for|in|into) (?:(?:my|the|our|your) (?:\w+ )?)?"""
    r"|<-+ (?:\w+ ){0,2})"
    r"(?:(?P<password>pass(?:word|phrase))|(?:api[ _-]?)?key|token|secret)(?![\w-]| (?:branch|id))"
    r"""|\\*["'`)]{0,3}[,;]? +(?:(?:this is|that'?s|that is|that was) (?:my|the|our)|#|//|\()"""
    r"(?: ?\w+ | ){0,3}?"
    r"(?:(?P<noted>password)|(?:api[ _-]?)?key|token|secret)(?: for\b|[,.)]|\\+n|\Z)"
)
_LINE_BREAK = re.compile(r"\n|\\+n")
_MASK = re.compile(r"\[[A-Z_]+\]")
_NOISE = re.compile(rf"{COLOUR}|\\+[rt]")
_BETWEEN_WORDS = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|_|(?<=\w)-")
_FIELD = re.compile(r"""([a-z]+)\d*\\*["'`]?\]? ?(?:=>|:=|[:=>])\s*b?\\*["'`]?\Z""")
_AFTER_LABEL = re.compile(
    r"(?:(?: \w+)? -\w| --\w+| is| value| to(?= )| id|\.\w+| for [\w ]+)?[^\w/|]*"
)
_FIELDS_FOR_ANY_VALUE = ("value", "default", "val", "string", "text", "current", "new", "old")


def _in_words(text: str) -> str:
    """The text in lower case, with names split into their words."""
    words = _BETWEEN_WORDS.sub(" ", _NOISE.sub(" ", _MASK.sub("[]", text))).lower()
    return _PUBLIC_KEY.sub("public", words)


def _end_of_last(words: re.Pattern[str], text: str) -> int:
    return max((word.end() for word in words.finditer(text)), default=0)


class Vicinity:
    """The words on a value's line, and on the few lines above."""

    def __init__(self, found: Candidate) -> None:
        masks = list(_MASK.finditer(found.before))
        start = masks[-_MOST_MASKS - 1].end() if len(masks) > _MOST_MASKS else 0
        *self._lines_above, self.line_before = _LINE_BREAK.split(found.before[start:])
        self._after = found.after

    @cached_property
    def lead(self) -> str:
        """The words before the value on its line."""
        return _in_words(self.line_before[-100:])

    @cached_property
    def rest(self) -> str:
        """The words after the value on its line."""
        return _in_words(_LINE_BREAK.split(self._after[:60])[0])

    @cached_property
    def field(self) -> str:
        """The last word of the name that the value is given to, if that says anything of it."""
        named = _FIELD.search(self.lead[-30:])
        return named[1] if named and named[1] not in _FIELDS_FOR_ANY_VALUE else ""

    @cached_property
    def named_after(self) -> re.Match[str] | None:
        """The words after it that call it a secret. The match has a group if it is a password."""
        return _NAMED_AFTER.match(self._after)

    @cached_property
    def _above(self) -> str:
        """Only a value with no name of its own is described by the lines above."""
        if self.field or len(self.lead.split()) > 3:
            return ""
        return _in_words("\n".join(self._lines_above[-_LINES_ABOVE:]))

    def is_labelled_public(self) -> bool:
        """Whether the word just before it explains it, as in `request id: ...`."""
        if re.search(r"\$\{?\w+\}?\W? \Z", self.line_before[-40:]):
            return False  # a variable is another argument, and no label
        label = self.lead[-40:]
        end = _end_of_last(_PUBLIC, label)
        is_adjacent = end > 0 and re.fullmatch(r"(?: is| of \S+ is| \d+)?[^\w,]*", label[end:])
        return bool(is_adjacent) and not re.search(r"\bfor (?:the|this|my|our) \w+:? \Z", label)

    def may_be_public(self) -> bool:
        """Whether any word near it could explain it."""
        # In a pair of a name and a value, the word "name" explains nothing.
        lead = self.lead.replace("name", "") if "value" in self.lead[-12:] else self.lead
        return _MAY_EXPLAIN.search(f"{self._above} {lead} {self.rest}") is not None

    def line_tells_of(self, words: re.Pattern[str]) -> bool:
        return words.search(self.lead) is not None

    def tells_of(self, words: re.Pattern[str]) -> bool:
        """Whether one of the words is on its line, or above with no explanation in between."""
        return self.line_tells_of(words) or _is_nearest(words, f"{self._above}\n{self.lead}")

    def label_tells_of(self, words: re.Pattern[str]) -> bool:
        """Whether one of the words is just before it, or just before its flag."""
        end = _end_of_last(words, self.lead)
        return end > 0 and _AFTER_LABEL.fullmatch(self.lead, end) is not None

    def nearest_tells_of(self, words: re.Pattern[str]) -> bool:
        """Whether one of the words is on its line, with no explanation in between."""
        return _is_nearest(words, self.lead)


def _is_nearest(words: re.Pattern[str], text: str) -> bool:
    end = _end_of_last(words, text)
    return end > 0 and not _PUBLIC.search(text, end)
