"""Rules for a secret whose label is in another field, on the line above or in a table's header."""

import re
from collections.abc import Iterator

from netlift.privacy import calls, shapes, values
from netlift.privacy.credentials import VALUE
from netlift.privacy.rule import NEWLINE, QUOTE, QUOTED, REST_OF_LINE, Candidate, Rule, in_any_case
from netlift.privacy.rule_sets import JointSets, RuleSet

_LINE = re.compile(r"(?:\A|(?<=\n)|(?<=\\n))(?:[^\n\\]|\\++[^n\n])*+")
_CELL = re.compile(r"(?:\A|(?<=[,|\t]))[^,|\t]*")
_CELL_IN_SEMICOLONS = re.compile(r"(?:\A|(?<=;))[^;]*")
_ALIGNED_CELL = re.compile(r"\S+(?: \S+)*")
_UNQUOTED = re.compile(r"""[\s(]*\\*["'`]?(.*?)\\*["'`]?[\s);]*""")
_KEY = rf"(?:{in_any_case('api', 'access', 'private', 'master', 'unseal')})[ _.-]?(?:key|Key|KEY)"
_OTHER_KEY = r"(?:[sS]ubscription|[lL]icense|[sS]igning|[eE]ncryption|Auth|Functions)[_-]?[kK]ey"
_SECRET = rf"(?:{in_any_case('password', 'passwd', 'secret', 'token')}|{_KEY})"
_SHORT_NAME = r"Pass\b|Pwd\b|_PASS\b|_pass\b|_PWD\b|\x22(?:session(?:id)?|sid)\\*\x22"
_PRINTS_A_SECRET = (
    r"openssl rand|genkey|_pass\b|_PASS\b|pass show|op read|pwgen|token_(?:hex|url)"
    r"|(?:printenv |echo \$)\w+_KEY|secrets? (?:versions access|show|get|read)"
)
_LONE_WORD = r"-?[\w+/!@#$%^&*][\w+/=!@#$%^&*-]{7,}"
_NO_KEY = re.compile(r"^[^a-z]*$|^[^A-Z]*$|^[a-z]+_|/.*/.*/")
_SECRET_COLUMN = re.compile(
    r"(?i)[\w *]*(?:passw(?:or)?d|secret|token|(?:api|access)[ _-]?key)\**(?: \(\w+)?"
)


def _is_named_value(found: Candidate) -> bool:
    if values.is_placeholder(found.value) or values.is_code(found):
        return False
    is_next_field = re.search(
        r"(?:PASSWORD|[Pp]assword|PASSWD|_PASS|SECRET|TOKEN|_KEY)[\s\\\"'`,n]+(?:Parameter)?[vV]alue\W+\Z",
        found.before,
    )
    if is_next_field or "SecureString" in found.before:
        return True
    is_password = re.search(
        r"(?is)password(?: (?:textbox|field|input))?\\*[\"'].*(?:value|text|default)\W+\Z",
        found.before[-70:],
    )
    is_word = (
        found.is_quoted and " " not in found.value and not values.is_label(found.value, "password")
    )
    return bool(is_password and is_word) or shapes.may_be_secret(found.value)


def _is_value_of_next_name(found: Candidate) -> bool:
    return not values.is_placeholder(found.value) and not values.is_common_word(found.value)


def _lone_values(found: Candidate) -> Iterator[tuple[int, int]]:
    label = re.split(r"\n|\\n", re.sub(r"(?:\s|\\+[nr]|`)+\Z", "", found.before))[-1].lower()
    if re.search(r"\[[a-z_]+\]$", label):
        return  # a mask, which labels nothing
    is_label = len(label) < 40 or label.endswith((":", "=", "[", "(", ">", "|", ">-", "|-"))
    is_label = is_label or bool(re.search(r"\bcat \S*(?:password|token|secret)$", label))
    is_label = is_label or bool(re.search(rf"{_PRINTS_A_SECRET}|base64 -|name=\W+password", label))
    if re.search(r"(?:id|sha\d*|hash|sum|commit)\b|git |public|docker run", label):
        return
    names_password = re.search(r"pass(?:word|wd)?\W*$|secrets? (?:versions access|show)", label)
    for word in re.finditer(rf"(?:(?<=\\n)|(?<![\\\w])){_LONE_WORD}", found.value):
        is_key = len(word[0]) >= 16 and shapes.is_random(word[0])
        is_key = is_key or shapes.is_drawn_password(word[0])
        if not is_label:
            # After a mere sentence, it must be nothing like a hash, an id or a path.
            is_key = is_key and len(word[0]) >= 20 and not _NO_KEY.search(word[0])
            is_chosen_word = shapes.looks_chosen(word[0]) or shapes.is_unlike_a_name(word[0])
            if is_key or (
                "password" in label
                and (is_chosen_word or shapes.is_surely_random(word[0]))
                and not shapes.is_hex(word[0])
            ):
                yield word.span()
            continue
        if names_password and re.fullmatch(r"[a-z]{9,}", word[0]):
            is_key = shapes.is_gibberish(word[0])
        is_key = is_key or (
            values.is_uuid(word[0]) and bool(re.search(r"_(?:token|key|secret)\W?$", label))
        )
        is_key = is_key or (label.endswith(":") and values.holds_generated_word(word[0], 32))
        is_chosen = shapes.may_be_chosen if names_password else shapes.looks_chosen
        if is_key or is_chosen(word[0]):
            yield word.span()


def _unquoted(cell: re.Match[str], offset: int) -> tuple[str, tuple[int, int]]:
    inner = _UNQUOTED.fullmatch(cell[0][:300])
    assert inner is not None
    return inner[1], (offset + cell.start() + inner.start(1), offset + cell.start() + inner.end(1))


def _cells_under(header: str, rows: Iterator[re.Match[str]]) -> Iterator[tuple[int, int]]:
    splitter = _CELL_IN_SEMICOLONS if header.count(";") > header.count(",") else _CELL
    names = [_unquoted(cell, 0)[0] for cell in splitter.finditer(header)]
    columns = [index for index, name in enumerate(names) if _SECRET_COLUMN.fullmatch(name)]
    for row in rows if columns else ():
        cells = list(splitter.finditer(row[0]))
        for column in columns if len(cells) == len(names) else ():
            value, span = _unquoted(cells[column], row.start())
            if " " not in value and shapes.may_be_secret(value):
                yield span


def _table_cells(found: Candidate) -> Iterator[tuple[int, int]]:
    lines = _LINE.finditer(found.value)
    header = re.split(r"\n|\\n|: ?\"", found.before)[-1] + next(lines)[0]
    return _cells_under(header, lines)


def _aligned_cells(found: Candidate) -> Iterator[tuple[int, int]]:
    """The cells of a table whose columns are set apart by spaces, as many programs print them."""
    lines = _LINE.finditer(found.value)
    header = re.split(r"\n|\\n|: ?\"", found.before)[-1] + next(lines)[0]
    names = _ALIGNED_CELL.findall(header)
    columns = [index for index, name in enumerate(names) if _SECRET_COLUMN.fullmatch(name)]
    for row in lines if columns else ():
        cells = list(_ALIGNED_CELL.finditer(row[0]))
        for column in columns if len(cells) == len(names) else ():
            value = cells[column][0]
            # A column of Kubernetes' secrets holds their names.
            is_secret = shapes.may_be_secret if "pass" in names[column].lower() else _is_key
            if " " not in value and is_secret(value):
                yield row.start() + cells[column].start(), row.start() + cells[column].end()


def _is_key(value: str) -> bool:
    return len(value) >= 20 and shapes.is_random(value)


def _inserted_cells(found: Candidate) -> Iterator[tuple[int, int]]:
    rows = re.finditer(r"(?<=\()(?:[^()]|\(\))*", found.value)
    return _cells_under(next(rows)[0], rows)


def _listed_keys(found: Candidate) -> Iterator[tuple[int, int]]:
    """A list of accounts holds addresses, unless they are as long as a wallet's private key."""
    is_of_accounts = "accounts" in found.before[-16:]
    for item in re.finditer(r"""(?<=["'])[\w+/=-]{24,}""", found.value):
        is_address = re.fullmatch(r"0x[0-9a-fA-F]{40}", item[0])
        is_key = not (is_of_accounts or is_address) and shapes.is_random(item[0])
        if is_key or re.fullmatch(r"0x[0-9a-f]{64}", item[0]):
            yield item.span()


def _section_entries(found: Candidate) -> Iterator[tuple[int, int]]:
    for entry in re.finditer(
        r"""(\w+)\\*["']? ?[:=] ?\\*["']?([\w+/-]{20,}=*)(?![\w.:@])""", found.value
    ):
        is_public = re.search(r"(?i)id$|ids$|name|sha|hash|sum|pub|file|path|vers|rev", entry[1])
        if not (is_public or shapes.is_path(entry[2])) and shapes.is_random(entry[2]):
            yield entry.span(2)


def _is_next_argument(found: Candidate) -> bool:
    flag = re.findall(r"--[\w-]+", found.before)[-1:]
    if not flag or found.value.startswith("-"):
        return False
    return values.is_secret(flag[0], found._replace(after=""), is_shell_style=True)


def _is_key_bytes(found: Candidate) -> bool:
    """Whether the numbers are bytes drawn at random, unlike a table or a count."""
    numbers = [
        int(number[1], 16) if number[1] else int(number[2])
        for number in re.finditer(r"[0\\]x([0-9a-fA-F]{2})|(\d+)", found.value[:2000])
    ]
    is_public = re.search(r"(?i)pub\w*[^\n]*\Z", found.before[-50:])
    is_spread = len(set(numbers)) * 2 > min(len(numbers), 128) and numbers != sorted(numbers)
    return is_spread and 127 < max(numbers) < 256 and not is_public


def _private_fields(found: Candidate) -> Iterator[tuple[int, int]]:
    fields = re.finditer(rf"\b(?:d[pq]?|[kpq]|qi)(?:{QUOTE})?: ?{QUOTE}([\w-]{{20,}})", found.value)
    return (field.span(1) for field in fields)


def _secret_data(found: Candidate) -> Iterator[tuple[int, int]]:
    for entry in re.finditer(r"""[\w.-]: \\*["']?([^\s"'\\]{4,})""", found.value):
        if not values.is_placeholder(entry[1]):
            yield entry.span(1)


_GAP = rf"""(?:[ \t,{{"'`]|\\+["t]|{NEWLINE})+"""
_OTHER_FIELD = (
    r"(?i-u:type|name|id|ref|uid|description|sensitive|noecho)"
    rf"""(?:{QUOTE})? *[:=] *(?:\\*"[^"\n\\]*|[\w-]+)|(?:[dD]escription|help): {REST_OF_LINE}"""
)
_NAMED_VALUE = Rule(
    "secret",
    VALUE,
    before=rf"(?:{_SECRET}(?: (?:textbox|field|input))?|{_OTHER_KEY}|SecureString|{_SHORT_NAME})"
    rf"(?:{QUOTE})?:?"
    rf"(?:{_GAP}(?:{_OTHER_FIELD}))*{_GAP}"
    rf"(?:(?:Parameter)?[vV]alue|[dD]efault|text|- inputText)(?:{QUOTE})? *[:=] *"
    rf"|{_SECRET}(?:\.key)?</(?:key|name)>(?:\s|\\+[nt])*<(?:string|value)>",
    accept=_is_named_value,
    may_be_quoted=True,
)
_VALUE_BEFORE_NAME = Rule(
    "secret",
    QUOTED,
    before=rf"Value(?:{QUOTE})? ?[:=] ?",
    after=rf",{_GAP}(?:ParameterKey|Type)(?:{QUOTE})? ?[:=] ?{QUOTE}\w*(?:{_SECRET}|SecureString)",
    accept=_is_value_of_next_name,
    may_be_quoted=True,
)
# A speaker in a dialogue, or a label that would suit any value.
_SAYS_NOTHING = r"(?:(?:New )?[vV]alue|Result|Output|User|Human|user|Me): "
_LONE_VALUE = rf"""[ \t]*(?:[->] |{_SAYS_NOTHING})?(?:{QUOTE})?{_LONE_WORD}(?:{QUOTE})?[,;]?"""
_VALUE_BELOW = Rule(
    "secret",
    rf"{_LONE_VALUE}(?:{NEWLINE}{_LONE_VALUE})*",
    before=rf"(?:{_SECRET}|{_PRINTS_A_SECRET}|(?:old|new|my|the|that|his|certificate) key\b)"
    rf"{REST_OF_LINE}{NEWLINE}(?:(?:```)?{NEWLINE})*",
    after=rf"$|{NEWLINE}|\\*\x22[,}}\]]",
    locate=_lone_values,
)
_ROW = rf"{NEWLINE}{REST_OF_LINE}[,|\t+]{REST_OF_LINE}"
# What parts the fields of a spreadsheet's export.
_BETWEEN_FIELDS = r'(?:;|\\*"[,;]\\*")'
_TABLE = Rule(
    "secret",
    rf"{_SECRET}(?:`|\*\*| \(\w+\))? *(?:[,|\t](?:[\w ,|\t]|\w[/-]\w|\(\w+\))*)?(?:{_ROW})+",
    locate=_table_cells,
)
_ALIGNED_TABLE = Rule(
    "secret",
    rf"  (?:PASSWORD|TOKEN|SECRET|API KEY|Password|Token|Secret)(?:  [\w ]*)?"
    rf"(?:{NEWLINE}{REST_OF_LINE}  {REST_OF_LINE})+",
    locate=_aligned_cells,
)
_EXPORTED_TABLE = Rule(
    "secret",
    rf"""(?:{_SECRET}{_BETWEEN_FIELDS}\w(?:[\w ,;/-]|\\*")*|{_BETWEEN_FIELDS}{_SECRET}(?:\\*")?)"""
    rf"(?:{NEWLINE}{REST_OF_LINE}[,;]{REST_OF_LINE})+",
    locate=_table_cells,
)
_INSERT = Rule(
    "secret",
    rf"""\([\w\s,"`\\]*{_SECRET}[\w\s,"`\\]*\)(?:\s|\\+n)*(?i-u:values)(?:(?:[\s,]|\\+n)*\((?:[^()]|\(\))*\))+""",
    locate=_inserted_cells,
)
_KUBERNETES_SECRET = Rule(
    "secret",
    rf"(?:{NEWLINE} +[\w.-]+: {REST_OF_LINE})+",
    before=rf"kind: Secret(?:{NEWLINE}[ a-z]{REST_OF_LINE})*?{NEWLINE}(?:data|stringData):",
    locate=_secret_data,
)
# kubectl prints the fields in alphabetical order.
_PRINTED_KUBERNETES_SECRET = Rule(
    "secret",
    rf"(?:{NEWLINE} +[\w.-]+: {REST_OF_LINE})+",
    before=r"data:",
    after=rf"{NEWLINE} *kind: Secret\b",
    locate=_secret_data,
)

_LIST = Rule(
    "secret",
    rf"(?:{_GAP}[\w+/=-]{{24,}})+",
    before=rf"(?:{_SECRET}s|accounts)(?:{QUOTE})? ?[:=] ?\[",
    locate=_listed_keys,
)
_SECTION_NAME = rf"(?:{_SECRET}s|[Cc]redentials)"
_ENTRY = rf"(?:{QUOTE})?[\w.-]+(?:{QUOTE})? ?[:=] ?[\w\\\x22'+/=-]{REST_OF_LINE}"
_SECTION = Rule(
    "secret",
    rf"(?:{NEWLINE} +{_ENTRY})+",
    before=rf"{_SECTION_NAME}(?:{QUOTE})?(?::|(?::| =) \{{)",
    locate=_section_entries,
)
# The key that signs tokens, in the settings of ASP.NET.
_JWT_KEY = Rule(
    "secret",
    QUOTED,
    before=rf"(?:Jwt|JWT)\w*{QUOTE}: ?\{{[^{{}}]*?{QUOTE}Key{QUOTE}: ?",
    accept=_is_value_of_next_name,
    may_be_quoted=True,
)
_INI_SECTION = Rule(
    "secret", rf"(?:{NEWLINE}{_ENTRY})+", before=rf"\[{_SECTION_NAME}\]", locate=_section_entries
)
# A list of arguments with one on each line.
_NEXT_ARGUMENT = Rule(
    "secret",
    VALUE,
    before=rf"--[\w-]*(?:key|token|secret|password)(?:{QUOTE},{NEWLINE}(?:[ \t]|\\+t)*"
    rf"|(?:{QUOTE})?{NEWLINE} *- )",
    accept=_is_next_argument,
    may_be_quoted=True,
)
_VALUE_ABOVE_NAME = Rule(
    "secret",
    VALUE,
    before=rf"(?:- |\{{{_GAP})value(?:{QUOTE})?: ",
    after=rf"{_GAP}(?:name|key)(?:{QUOTE})?: (?:{QUOTE})?[\w.-]*{_SECRET}\b",
    accept=lambda found: _is_value_of_next_name(found) and shapes.may_be_secret(found.value),
    may_be_quoted=True,
)
_BYTE = r"(?:\(byte\) ?)?(?:0x[0-9a-fA-F]{2}|\d{1,3})"
_BETWEEN_BYTES = rf"(?:[ \t]|\\+t|{NEWLINE})*"
_KEY_BYTES = Rule(
    "secret",
    rf"{_BYTE}(?:,{_BETWEEN_BYTES}{_BYTE}){{7,}}|(?:\\+x[0-9a-fA-F]{{2}}){{8,}}",
    before=rf"(?:{in_any_case('key', 'secret', 'psk')})(?:_?(?:[bB]ytes|BYTES|[dD]ata))?\b"
    rf"""[\w \[\]*;:&<>.=("'\\]*?(?:[\[{{(]{_BETWEEN_BYTES}|{QUOTE})""",
    accept=_is_key_bytes,
)
_JSON_WEB_KEY = Rule("private_key", r"\{[^{}]*\bkty\b[^{}]*", locate=_private_fields)

RULES = RuleSet(
    # Few enough plain strings for the regex engine's fastest search.
    rf"{in_any_case('secret', 'token', 'key')}|assw|ASSW|assphrase|SecureString|kty|accounts"
    r'|redentials|openssl rand|_pass|_PASS|_PWD|Pass|Pwd|pass show|op read|pwgen|"session|"sid',
    RuleSet("assword|assphrase", calls.ANSWERS),
    _LIST,
    _SECTION,
    _INI_SECTION,
    _NAMED_VALUE,
    RuleSet("-key|-token|-secret|-password", _NEXT_ARGUMENT),
    RuleSet(r'value\\*"?: ', _VALUE_ABOVE_NAME),
    RuleSet(r",(?: ?[12]\d\d,| ?0x|\x20\(byte)|\\x[89a-fA-F]", _KEY_BYTES),
    _VALUE_BELOW,
    _TABLE,
    _ALIGNED_TABLE,
    RuleSet(
        r'(?:ord|ret|ken|[kK]ey)(?:;\w|\\*"[,;]\\*")|(?:;|","|";")[pP]assword', _EXPORTED_TABLE
    ),
    JointSets(
        RuleSet("kty", _JSON_WEB_KEY),
        RuleSet("Jwt|JWT", _JWT_KEY),
        RuleSet("ParameterKey|SecureString", _VALUE_BEFORE_NAME),
        RuleSet(r"INSERT INTO|insert into|\) VALUES", _INSERT),
        RuleSet("kind: Secret", _KUBERNETES_SECRET, _PRINTED_KUBERNETES_SECRET),
    ),
)
