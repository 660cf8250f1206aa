"""Rules for a literal that is handed to a program or a store of secrets, or typed into a form."""

import re
from collections.abc import Iterator

from netlift.privacy import shapes, values
from netlift.privacy.credentials import VALUE
from netlift.privacy.rule import NEWLINE, QUOTE, QUOTED, Candidate, Rule
from netlift.privacy.rule_sets import RuleSet

# With these, -p names a folder, a package, a project or a profile.
_TAKES_NO_PASSWORD = re.compile(
    r"\b(?:mkdir|cargo|cp|scp|rsync|tar|git|pytest|compose|conda|npx|tsc|find|ls|make|minikube"
    r"|mvnw?|gradlew?|cmake|nx|turbo|lerna|journalctl|claude|wget|dotnet build)\b"
)


def _is_literal(found: Candidate) -> bool:
    value = found.value
    is_variable = values.is_placeholder(value) or re.search(r"\$[{(]", value)
    return len(value) >= 4 and not is_variable and not values.is_common_word(value)


def _is_stored_secret(found: Candidate) -> bool:
    return _is_literal(found) and not found.value.startswith(("-", "file:"))


def _is_typed_password(found: Candidate) -> bool:
    return _is_literal(found) and not re.match(
        r"[A-Z][a-z]+ [a-z]+ |[#.\[][a-z]|[\w ]+: ?$", found.value
    )


def _looks_secret(found: Candidate) -> bool:
    return _is_literal(found) and shapes.may_be_secret(found.value)


def _is_encoded_secret(found: Candidate) -> bool:
    password = found._replace(value=found.value.partition(":")[2])
    return len(found.value) >= 10 and (_looks_secret(found) or _looks_secret(password))


def _is_password_argument(found: Candidate) -> bool:
    command = re.split(r"[;&|]|\\n", found.before)[-1]
    if _TAKES_NO_PASSWORD.search(command) or re.match(r"[\w/.:=]", found.after):
        return False
    is_numbered = shapes.may_be_chosen(found.value) and re.fullmatch(r"\w+\d\d", found.value)
    is_drawn = shapes.is_drawn_password(found.value) or (
        len(found.value) <= 32
        and shapes.is_surely_random(found.value)
        and not found.value.islower()
    )
    # After a login, anything will do that is no name or number.
    if re.search(r" (?:-[uU]|--user\w*)[ =]", command) and found.value.isalnum():
        is_mixed = not found.value.isdigit() and (
            found.value.isupper() or shapes.is_random(found.value)
        )
        is_drawn = (
            is_drawn
            or is_mixed
            or (found.value.isalpha() and shapes.is_gibberish(found.value.lower()))
        )
    return _is_literal(found) and bool(is_numbered or is_drawn or shapes.looks_chosen(found.value))


def _stored_pairs(found: Candidate) -> Iterator[tuple[int, int]]:
    pairs = re.finditer(r"""=["']?([^\s"']+)""", found.value)
    return (pair.span(1) for pair in pairs if shapes.may_be_secret(pair[1]))


_SPACE = rf"(?: |\\+{NEWLINE}|\\\n)+"
_ARGUMENTS = rf"(?:{_SPACE}[^\s|;&]+)*?"
_STORES = (
    r"secrets?(?: versions)?[ :](?:set|put|create|add)|(?:create|put|update)[ -]secret(?:-value)?"
    r"|kv (?:put|patch)|vault write|add-(?:generic|internet)-password|secret-tool store"
    r"|keyring set|pass insert|env add|set --secret"
)
_READS_A_SECRET = (
    rf"{_STORES}|sudo -\w*S|chpasswd|passwd|--with-token|(?:password|token|key)-stdin|passphrase-fd"
    r"|systemd-creds encrypt|kubeseal|kinit|ssh-add|cryptsetup"
)
_PRINTS = rf"(?:echo|printf)(?: -[ne]+| (?:{QUOTE})?%s(?:\\+n)?(?:{QUOTE})?)* +"
_PIPED = rf"{QUOTED}|[^\s\x22'`\\|:]+"

STORED = RuleSet(
    r"secret|kv p|vault write|-password|keyring set|pass insert|env add|sudo -|passwd|--with-token"
    r"|-stdin|passphrase-fd|put-parameter|nseal |Recovery Key|systemd-creds|kubeseal|kinit"
    r"|ssh-add|cryptsetup|\| ?base64",
    Rule(
        "password",
        _PIPED,
        before=rf"{_PRINTS}(?:\w+:)?",
        after=rf" *\|(?:[^|;&\n]*[ /-])?(?:{_READS_A_SECRET})",
        accept=_is_literal,
        may_be_quoted=True,
    ),
    Rule(
        "password",
        VALUE,
        before=rf"(?:{_READS_A_SECRET}){_ARGUMENTS}{_SPACE}<<< ?"
        rf"|(?:{_STORES}){_ARGUMENTS}{_SPACE}(?:--(?:value|body|secret-string)|-[bw])[ =]"
        rf"|put-parameter{_ARGUMENTS}{_SPACE}\S*(?:SecureString|(?i-u:passw|secret|token|key))\S*"
        rf"{_ARGUMENTS}{_SPACE}--value[ =]"
        r"|(?:user-secrets set|set --secret) [^\s-]\S* |(?:operator|vault|bao) unseal "
        r"|(?:Unseal|Recovery) Key(?: \d+)?: +",
        accept=_is_stored_secret,
        may_be_quoted=True,
    ),
    # Kubernetes wants its secrets in base64.
    Rule(
        "password",
        _PIPED,
        before=rf"{_PRINTS}(?:\w+:)?",
        after=r" *\| ?base64(?: -w ?0)?(?:$|[^ ]| [^-])",
        accept=_is_encoded_secret,
        may_be_quoted=True,
    ),
    Rule(
        "secret",
        r"(?: [\w.-]+=[^\s|;\\]+)+",
        before=r"(?:kv (?:put|patch)|secrets set)(?: [^\s=]+)*",
        locate=_stored_pairs,
    ),
    Rule(
        "password",
        VALUE,
        before=rf"put-parameter{_ARGUMENTS}{_SPACE}--value[ =]",
        after=rf"{_ARGUMENTS}{_SPACE}--type[ =]\S*SecureString",
        accept=_is_stored_secret,
        may_be_quoted=True,
    ),
)

ARGUMENTS = RuleSet(
    r" (?:-[pP] |/p[ :])|openssl enc",
    Rule(
        "password",
        r"[\w!@#$%^&*-]{8,}",
        before=rf"(?: -[pP] | /p[ :]|openssl enc.* -k )(?:{QUOTE})?",
        accept=_is_password_argument,
        is_guess=True,
    ),
)

WRITTEN = RuleSet(
    r"(?:echo|printf) .*(?:>|tee) *\S*(?i-u:secret|token|passw|[_.-]key)",
    Rule(
        "secret",
        _PIPED,
        before=_PRINTS,
        after=r" *(?:>|\| *(?:sudo )?tee) *\S*(?i-u:secret|token|passw|[_.-]key)",
        accept=_looks_secret,
        may_be_quoted=True,
    ),
)

_FIELD = r"(?i-u:passw(?:or)?d|passcode|passphrase|pwd|\bpass\b)"
_TYPES = (
    r"(?:fill|type|send_?[kK]eys|pressSequentially|press_sequentially|setValue|typeText"
    r"|Fill|FillAsync|SendKeys)"
)
_REST_OF_SELECTOR = r"""[\w\]\\"'/= -]*"""
_SECRET_NAME = r"(?i-u:passw(?:or)?d|secret|token|api_?key)"

TYPED = RuleSet(
    rf"{_FIELD}|clientSecret|SECRET(?:_KEY)? [|?]"
    rf"|{_SECRET_NAME}\w*{QUOTE}(?:,|\)? (?:\|\||\?\?|or) )",
    Rule(
        "password",
        QUOTED,
        before=rf"{_FIELD}{_REST_OF_SELECTOR}(?:, ?\{{[\w: ]*)?[ }}]*\)*"
        rf"(?:\.(?:first|last|clear)\(\))?\.{_TYPES}\("
        rf"|(?:{_TYPES}|fill_in|fillField|Input Text)[( ][^,()\n]*(?:\w\([^,()\n]*)?"
        rf"{_FIELD}{_REST_OF_SELECTOR}(?:\)?, ?(?:with: )?|{QUOTE} )"
        r"|\.(?:password|clientSecret)\("
        rf"|(?:\.append|add_argument)\({QUOTE}-*password{QUOTE}, ?(?:default=)?"
        r"|(?i-u:(?:set|with|check|hash|verify|change|update)_?password|password_hash"
        r"|bcrypt\.hash\w*|hashpw)\(b?",
        accept=_is_typed_password,
        may_be_quoted=True,
    ),
    # A variable's fallback is its value, whatever that looks like.
    Rule(
        "secret",
        QUOTED,
        before=r"env\.\w*(?:SECRET|SECRET_KEY|PASSWORD) (?:\|\||\?\?) ",
        accept=_is_typed_password,
        may_be_quoted=True,
    ),
    # The default of a setting, as in env("SMTP_PASSWORD", "...").
    Rule(
        "secret",
        QUOTED,
        before=rf"{_SECRET_NAME}\w*{QUOTE}(?:, ?(?:default=)?|\)? (?:\|\||\?\?|or) )",
        accept=_looks_secret,
        may_be_quoted=True,
    ),
)
