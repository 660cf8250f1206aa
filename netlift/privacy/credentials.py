"""Rules for secrets known by where they stand: assignments, flags, headers and URLs."""

import html
import re
from urllib.parse import unquote_plus

from netlift.privacy import shapes, values
from netlift.privacy.rule import COLOUR, QUOTE, QUOTED, Candidate, Rule
from netlift.privacy.rule_sets import RuleSet

# A value without quotes is printable ASCII, less the characters that end it in code or a shell.
BARE = r"""[!-~&&[^"'`\\,;&|<>(){}\[\]=:]][!-~&&[^"'`\\,;&|<>(){}\[\]]]*"""
VALUE = rf"{QUOTED}|{BARE}"
_SPACE = rf"(?:[ \t]|{COLOUR})*"
_PASSWORD = r"pass(?:word|wd|phrase|code|wort)?|pwd|pw|psk|senha|kennwort"
_SECRET_NAME = (
    rf"(?i-u:(?:{_PASSWORD}|secret|token|key|credentials?|creds|auth|sig|signature|sessionid"
    r"|sessid)"
    r"(?:[_-]?(?:\d|base|b64|value|prod|production|dev|staging|live|test|old|new|confirmation))?)"
)
_ASSIGNS = (
    rf"(?:{QUOTE})?\]?\*{{0,2}}{_SPACE}(?::? ?(?:str|string|String) ?=|:=|=>|[:=：])(?:\*\* )?"
)

_NAME_AT_END = re.compile(
    r"""(?<![\w.-])([\w.-]++)\\*["'`]?\]?\**\s*(?::? ?(?:str|string|String) ?(?==))?"""
    r"""(:=|=>|[:=：,>]|\s)(?:\*\* )?\s*\\*["'`“「]?\Z""",
    re.ASCII,
)
_DESCRIBES = re.compile(r"_(?:FILE|PATH|DIR|UR[LI]|ID|NAME|ARN|HASHER|ALGO\w*|REGEX|PATTERN)$")
_NOISE = re.compile(rf"{COLOUR}|\\[nrt]")


def _is_assigned_secret(found: Candidate) -> bool:
    named = _NAME_AT_END.search(_NOISE.sub(" ", found.before)[-64:])
    if named is None:
        return False
    is_spaced = named[0].rstrip("\\\"'`").endswith(" ")
    return values.is_secret(named[1], found, is_shell_style=named[2] == "=" and not is_spaced)


def _is_flag_secret(found: Candidate) -> bool:
    named = _NAME_AT_END.search(found.before[-64:])
    if named is None or found.value.startswith("-") or values.is_common_word(found.value):
        return False
    return values.is_secret(named[1], found, is_shell_style=True)


def _is_key_as_login(found: Candidate) -> bool:
    return shapes.is_random(found.value) and _is_literal(found)


def _is_directive_password(found: Candidate) -> bool:
    if not found.is_quoted:
        return shapes.is_gibberish(found.value)
    is_word = values.is_common_word(found.value) or values.is_label(found.value, "password")
    return _is_literal(found) and not is_word and "$" not in found.value


def _is_qualified_secret(found: Candidate) -> bool:
    """Whether a name such as PASSWORD_ADMIN is given a secret, unlike PASSWORD_FILE."""
    name = re.split(r"\W", found.before.rstrip("=\\\"'`"))[-1]
    if _DESCRIBES.search(name) or values.is_code(found) or not _is_literal(found):
        return False
    is_password = "PASSWORD" in name and re.fullmatch(r"(?=.*\d)(?=.*[a-z])\S{8,64}", found.value)
    return bool(is_password) or values.holds_generated_word(found.value, shortest=16)


def _is_literal(found: Candidate) -> bool:
    return not values.is_placeholder(found.value)


def _is_given_argument(found: Candidate) -> bool:
    if found.before.endswith(("unlock ", "key ")) and not found.is_quoted:
        return shapes.may_be_secret(found.value)
    return _is_literal(found)


def _is_prose_or_variable(found: Candidate) -> bool:
    """Whether the value lacks the quotes that SQL or a call would put around a password."""
    if re.search(r"(?i)(?:by|password) +\W*$", found.before):
        return not (found.is_quoted and found.before.endswith("'"))
    return not found.is_quoted and found.before.rstrip().endswith(",")


def _is_header_secret(found: Candidate) -> bool:
    is_long = len(found.value) >= 20 and found.value.isalpha() and found.before.endswith("earer ")
    return _is_literal(found) and (is_long or values.looks_generated(found.value, shortest=8))


def _is_own_community(value: str) -> bool:
    """Whether the password of SNMP is no default, and no word of a sentence about it."""
    return value not in ("public", "private") and not values.is_common_word(value)


def _is_cookie(found: Candidate) -> bool:
    return "${" not in found.value and _is_literal(found._replace(value=found.value.split("=")[1]))


def _is_punctuated_secret(found: Candidate) -> bool:
    is_call = re.fullmatch(r"[\w.]+[(\[].*[)\]],?", found.value)
    return bool(re.search(r"[;,&|<>(){}\[\]].", found.value)) and not is_call and _is_literal(found)


def _is_windows_password(found: Candidate) -> bool:
    """Whether the word after `net user NAME` is a password, not a switch or English."""
    if found.value.startswith("/") or not _is_literal(found):
        return False
    is_word = re.fullmatch(r"[A-Za-z-]+[.:!?]?|[\d.%]+", found.value)
    return found.is_quoted or not is_word or found.after.startswith(" /")


def _is_escaped_secret(found: Candidate) -> bool:
    before, value = (html.unescape(unquote_plus(text)) for text in (found.before, found.value))
    return _is_assigned_secret(Candidate(before, value, "", before.endswith(("'", '"'))))


ARGUMENTS = r"(?: +[^ \n|;&]+){0,16}? *"
_QUALIFIED_NAME = r"(?:PASSWORD|SECRET|TOKEN|API_KEY)_[A-Z0-9_]+="
_COOKIE = r"""[\w.%-]+=[!-~&&[^"'`\\;]]+"""

ASSIGNMENTS = RuleSet(
    rf"{_SECRET_NAME}{_ASSIGNS}|{_QUALIFIED_NAME}|_PAT=",
    Rule(
        "secret",
        rf"{QUOTED}|{BARE}(?:&[\w!@#$%^*+?~-]+)*",
        before=_SECRET_NAME + _ASSIGNS + _SPACE,
        after=r"""$|[^\w!@#$%^*+?~=-]""",
        accept=_is_assigned_secret,
        may_be_quoted=True,
    ),
    Rule(
        "secret",
        r"[\w/:.+=-]{20,}",
        before=rf"_PAT=(?:{QUOTE})?",
        accept=lambda found: _is_literal(found) and not values.is_code(found),
    ),
    # ODBC puts a password in braces, where a template has a variable's name.
    Rule(
        "password",
        r"[^\s{}]+",
        before=r";(?i-u:pwd|password)=\{",
        after=r"\}",
        accept=lambda found: shapes.may_be_secret(found.value),
    ),
    # A line of a .env file, where nothing but its end ends the value.
    Rule(
        "secret",
        r"""[!-~&&[^"'`\\$\[]][!-~&&[^"'`\\]]*""",
        before=r"(?:^|\\n)[A-Z0-9_]*(?:PASSWORD|PASS|SECRET|SECRET_KEY|TOKEN|API_KEY)=",
        after=r"\r?$|\\+[nr]",
        accept=_is_punctuated_secret,
    ),
    Rule(
        "secret",
        VALUE,
        before=_QUALIFIED_NAME,
        accept=_is_qualified_secret,
        may_be_quoted=True,
    ),
)
FLAGS = RuleSet(
    rf"(?:--|ENV |set |setx |[sS]et[eE]nv |define )[\w-]*{_SECRET_NAME} "
    rf"|{_SECRET_NAME}(?:>|{QUOTE}[,>])|keyMaterial"
    r"|requirepass|masterauth|(?:store|key)pass |auth_pass |password |community |(?i-u:pin)[ =]",
    Rule(
        "secret",
        VALUE,
        before=rf"--[\w-]*{_SECRET_NAME} +"
        rf"|\b(?:ENV|set|setx|[sS]et[eE]nv|define) \w*{_SECRET_NAME} +"
        rf"|<\w*{_SECRET_NAME}>|(?:define|[gsGS]etenv|environ\.\w+"
        r"|setProperty|SetEnvironmentVariable)"
        rf"\( ?{QUOTE}[\w.]*{_SECRET_NAME}{QUOTE}, *"
        rf"|\b(?:login \S+ password|requirepass|masterauth|auth_pass) +| -(?:store|key)pass +",
        accept=_is_flag_secret,
        may_be_quoted=True,
    ),
    # An element of XML that an attribute names.
    Rule(
        "secret",
        r"[^\s<>]{6,}",
        before=rf"(?:key|name)={QUOTE}[\w.-]*(?i-u:password){QUOTE}>|<keyMaterial>",
        after="</(?:entry|property|[pP]arameter|keyMaterial)>",
        accept=_is_literal,
    ),
    # A token that lets a node join Kubernetes.
    Rule("secret", r"[a-z0-9]{6}\.[a-z0-9]{16}\b", before=r"--[\w-]*token "),
    Rule(
        "password",
        r"[\w!@#$%^&*-]{6,}",
        before=r"(?:snmp-server |\br[ow])community ",
        accept=lambda found: _is_literal(found) and _is_own_community(found.value),
    ),
    # A line of a build script, or of a file such as .msmtprc.
    Rule(
        "password",
        rf"{QUOTED}|[a-z]{{8,}}",
        before=r"(?:^|\\n)[ \t]*(?:p|[a-z]+P)assword +",
        after=r" *(?:\r?$|\\+[nr])",
        accept=_is_directive_password,
        may_be_quoted=True,
    ),
    Rule(
        "password",
        r"\d{4,8}\b",
        before=r"(?:--(?:so-|new-)?pin[ =]|(?:STORE|HSM|CARD|TOKEN|USER|SIM|ADMIN)_PIN=)"
        rf"(?:{QUOTE})?",
    ),
)
_IN_COMMANDS = (
    r" -[pPawubN]|-user|pass:|--password|--requirepass|--cert "
    r"|(?i-u:identified |password |bearer|authorization|cookie"
    r"|auth=?\()|htpasswd|SecureString|\.login\(|NetworkCredential\("
)
COMMANDS = RuleSet(
    rf"{_IN_COMMANDS}|:\\?/\\?/\S*@|@(?:tcp|unix)?\(",
    Rule(
        "password",
        VALUE,
        before=rf"(?:mysql|mariadb)[a-z-]*{ARGUMENTS} -p|sshpass -p ?"
        rf"|(?:(?:docker|podman|az|oc|registry) login|mongo[a-z]*){ARGUMENTS} -p +"
        rf"|redis-cli{ARGUMENTS} -a +|(?:sqlcmd|zip){ARGUMENTS} -P +"
        rf"|ldap[a-z]+{ARGUMENTS} -w +| -pass(?:in|out)? pass:"
        rf"|(?:curl|wget|etcdctl){ARGUMENTS} (?:-u ?|--(?:proxy-)?user[ =])"
        rf"(?:{QUOTE})?[\w.@+\[\]-]+:"
        rf"|htpasswd -[a-zA-Z]*b[a-zA-Z]* \S+ \S+ |--(?:password|requirepass){QUOTE}, ?"
        rf"|mysqladmin{ARGUMENTS} password +| login -u \S+ -p +"
        rf"|curl{ARGUMENTS} --cert [\w./-]{{2,}}:"
        rf"|ssh-keygen{ARGUMENTS} -[NP] "
        rf"|(?:BasicAuth|DigestAuth|auth=)\({QUOTE}[\w.@\[\]-]+{QUOTE}, ?"
        r"|(?i-u:identified (?:with \w+ )?by|(?:with|encrypted|login) password) +"
        r"|(?i-u:(?:alter|create) (?:user|role) \w+ password) +",
        accept=lambda found: _is_literal(found) and not _is_prose_or_variable(found),
        may_be_quoted=True,
    ),
    Rule(
        "password",
        r"""[^\s/"'`\\<>]+|[A-Za-z][^\s"'`\\<>@]*[^\s/"'`\\<>@]""",
        before=r"""[a-zA-Z0-9]:(?://|\\/\\/)[^\s/:"'`\\<>]*:""",
        after=r"@[\w\[$<{]",
        accept=_is_literal,
    ),
    Rule(
        "password",
        QUOTED,
        before=r"ConvertTo-SecureString(?: -(?:String|AsPlainText|Force))* +"
        rf"|(?:\.login|NetworkCredential)\((?:{QUOTE})?[\w.@\[\]-]+(?:{QUOTE})?, ?",
        accept=_is_literal,
        may_be_quoted=True,
    ),
    Rule(
        "password",
        r"""[^\s"'`\\:]+""",
        before=r"\w:",
        after=r"@(?:(?:tcp|unix)\(|\([\w.-]+:\d+\)/)",
        accept=_is_literal,
    ),
    Rule(
        "secret",
        r"[\w-]{20,}",
        before="://",
        after=r"@\w",
        accept=_is_header_secret,
    ),
    Rule(
        "secret",
        r"[\w.~+/=|:-]{7,}[\w+/=-]",
        before=rf"(?:(?i-u:bearer)|(?i-u:authorization){_ASSIGNS}{_SPACE}(?:{QUOTE})?[\w-]+) +"
        rf"{_SPACE}|(?i-u:authorization){_ASSIGNS}{_SPACE}(?:{QUOTE})?",
        accept=_is_header_secret,
    ),
    Rule("password", VALUE, before=rf"lftp{ARGUMENTS} -u [\w.-]+,", accept=_is_literal),
    # Some services take their key as the login, with no password or a dummy.
    Rule(
        "secret",
        r"[\w-]{16,}",
        before=rf"curl{ARGUMENTS} (?:-u ?|--user[ =])(?:{QUOTE})?",
        after=r""":(?:[xX]|api_token)?(?:$|[\s"'\\])""",
        accept=_is_key_as_login,
    ),
    Rule(
        "cookie",
        rf"{_COOKIE}(?:; ?{_COOKIE})*",
        before=rf"(?:(?i-u:cookie)(?:{QUOTE})?:|--cookie[ =]|curl{ARGUMENTS} -b)"
        rf"{_SPACE}(?:{QUOTE})?",
        accept=_is_cookie,
    ),
    rough=f"{_IN_COMMANDS}|@",
)

_POSTGRES_PORT = r"(?:\d?543\d|6432|6543|25060|26257|\*)"
BARE_PASSWORDS = RuleSet(
    rf":{_POSTGRES_PORT}:|net user |sqlplus |(?:7z[az]?|rar) [aelxt] |rabbitmqctl |smbclient "
    r"|mc alias |setairport| /rp |\]:(?:587|465) |bw unlock |codecov(?:\.sh)? -t |option key "
    r"|bundle config |openssl enc",
    # A line of .pgpass. Other ports would let in the output of `grep -n`.
    Rule(
        "password",
        r"""(?:[!-~&&[^"'`\\:]]|\\+:)+""",
        before=rf"""(?:^|[^!-~]|["'`]|\\[nt]|{COLOUR})(?:[\w.+-]+|\*):{_POSTGRES_PORT}"""
        r":(?:[\w-]+|\*):(?:[\w.@\[\]-]+|\*):",
        after=r"""$|[^!-~]|["'`\\]""",
        accept=lambda found: _is_literal(found) and found.value != "password",
    ),
    Rule(
        "password",
        VALUE,
        before=rf"(?:7z[az]?|rar) [aelxt]{ARGUMENTS} -h?p"
        r"|rabbitmqctl (?:add_user|change_password|authenticate_user) \S+ "
        r"|mc alias set \S+ http\S+ \S+ |-setairportnetwork \w+ (?:[\w.-]+|\x22[^\x22]+\x22) "
        r"|bundle config (?:set )?(?:--\w+ )?[\w.:/-]+\.\w+/? |openssl enc.*? -K "
        r"|bw unlock |codecov(?:\.sh)? -t |option key |schtasks .*? /rp |\]:(?:587"
        r"|465) +[\w.@\[\]-]+:"
        rf"|smbclient{ARGUMENTS} (?:-U ?|--user[ =])(?:{QUOTE})?[\w.@/\\\[\]-]+%",
        accept=_is_given_argument,
        may_be_quoted=True,
    ),
    Rule(
        "password",
        rf"""{QUOTED}|[!-~&&[^"'`\\@;&|<>()]]+""",
        before=r"sqlplus(?: -\w+)* [\w$#]+/",
        accept=_is_literal,
        may_be_quoted=True,
    ),
    Rule(
        "password",
        VALUE,
        before=r"net user [\w.$-]+ ",
        accept=_is_windows_password,
        may_be_quoted=True,
    ),
)

_URL_QUOTE = "%2[27]"
_URL_ASSIGNS = r"(?:%20|\+)?%3[ADad](?:%20|\+)?"
_HTML_QUOTE = "&(?:quot|apos|#3[49]|#x2[27]);"
ESCAPED_ASSIGNMENTS = RuleSet(
    rf"%3[ADad]|{_HTML_QUOTE}",
    Rule(
        "secret",
        r"(?:[\w.~!*+()-]|%(?:2[013-689A-Fa-f]|[3-9A-Fa-f][0-9A-Fa-f]))+",
        before=rf"{_SECRET_NAME}(?:{_URL_QUOTE})?{_URL_ASSIGNS}{_URL_QUOTE}",
        accept=_is_escaped_secret,
    ),
    # Without quotes, an escaped space, ampersand, comma or semicolon ends the value.
    Rule(
        "secret",
        r"(?:[\w.~!*-]|%(?:2[13-589ABD-Fabd-f]|3[AD-Fad-f]|[4-7][0-9A-Fa-f]))+",
        before=rf"{_SECRET_NAME}%3[Dd]",
        accept=_is_escaped_secret,
    ),
    Rule(
        "secret",
        r"""(?:[^\s&<>"\\]|&(?:amp|lt|gt);)+""",
        before=rf"{_SECRET_NAME}(?:{_HTML_QUOTE})? ?[:=] ?{_HTML_QUOTE}",
        after=_HTML_QUOTE,
        accept=_is_escaped_secret,
    ),
)
