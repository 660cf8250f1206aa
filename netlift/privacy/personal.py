"""Personal data: addresses, numbers that identify people, and their login names."""

import ipaddress
import re

from netlift.privacy import impersonal
from netlift.privacy.rule import QUOTE, START, Candidate, Rule
from netlift.privacy.rule_sets import RuleSet

_FILE_ENDINGS = frozenset(
    """png jpg jpeg gif svg webp js mjs ts tsx jsx css json yaml yml txt service socket timer
    patch rb go tgz lock html avif ico woff ttf pdf target mount slice toml""".split()  # noqa: SIM905
)
_LETTER = r"\wÀ-ÖØ-öø-ɏ"
# An accented letter, as JSON may write it.
_ESCAPED_LETTER = r"\\+u0(?:0[c-fC-F]|1[0-9a-fA-F])[0-9a-fA-F]"
_PACKAGE_VERSION = re.compile(r"v?\d+\.\d+\.\d+-")
# In `postgres:admin@db.example.com`, the role's name is a password.
_AFTER_A_LOGIN = re.compile(r"\w(?<!mailto)(?<!Account):\Z")
_ESCAPE_BEFORE_AT = re.compile(r"(?:\\[nrt]|[\[;]\d{0,3}m)[+-]?$")


def _is_email(found: Candidate) -> bool:
    local, _, domain = found.value.replace("%40", "@").rpartition("@")
    if domain.rpartition(".")[2].lower() in _FILE_ENDINGS or _PACKAGE_VERSION.match(domain):
        return False
    is_impersonal = impersonal.is_impersonal_address(f"{local}@{domain}")
    is_impersonal = is_impersonal or impersonal.is_role_on_a_host(found.before, local, found.after)
    if is_impersonal and not _AFTER_A_LOGIN.search(found.before[-16:]):
        return False
    if domain.isupper() and re.search(r"\b[A-Za-z]+/\Z", found.before[-16:]) and "." in local:
        return False  # a service's principal in Kerberos
    if local == "closure" and found.before.endswith(("{", "[")):
        return False  # a type in Rust's messages
    is_matrix_product = len(local) < 3 and domain.startswith(("self.", "np.", "torch."))
    is_decorator = _ESCAPE_BEFORE_AT.search(f"{found.before[-2:]}{local}"[-8:])
    is_url_password = re.search(r"""://[^\s/:"',]*:[^\s/"'`\\<>,]*$""", found.before)
    is_message_id = len(local) >= 16 and re.search(
        r"(?i)(?:message-id|content-id|in-reply-to|references): <\Z", found.before[-16:]
    )
    return not (is_matrix_product or is_decorator or is_url_password or is_message_id)


def _stands_alone(found: Candidate) -> bool:
    """Whether the value is no part of a longer number, a version, a UUID or a file's name."""
    return not (
        re.search(r"(?:[0-9A-Za-z]-|\d\.|_)$", found.lead[-2:])
        or re.match(r"[.-]\d|-[0-9a-f]{4}|(?!x\d+\b)\w", found.after, re.ASCII)
    )


def _digits(text: str) -> str:
    return re.sub("[^0-9]", "", text)


def _passes_luhn(found: Candidate) -> bool:
    digits = _digits(found.value)
    doubled = sum(sum(divmod(int(digit) * 2, 10)) for digit in digits[-2::-2])
    return (doubled + sum(map(int, digits[::-2]))) % 10 == 0


def _is_card(found: Candidate) -> bool:
    is_id = re.search(
        r"(?:\b[Ii]d|_id|Id|ID|\b(?i:ts|count|size|offset|seed|generation))\W{1,15}$", found.before
    )
    return _passes_luhn(found) and _stands_alone(found) and not is_id


def _is_iban(found: Candidate) -> bool:
    if "iban" in found.before[-20:].lower():
        return True
    groups = found.value.split()
    # A word in capitals that follows the number looks like its last group.
    for compact in ("".join(groups), "".join(groups[:-1])):
        rotated = compact[4:] + compact[:4]
        if len(compact) >= 15 and int("".join(str(int(sign, 36)) for sign in rotated)) % 97 == 1:
            return True
    return False


def _is_phone(found: Candidate) -> bool:
    value = found.value
    if not 9 <= len(_digits(value)) <= 15 or not _stands_alone(found):
        return False
    if not value.startswith("+"):
        if re.search(r"(?:(?i:order|invoice|ticket|sku|part)|\bPO) #?$", found.before[-12:]):
            return False
        is_in_a_row_of_numbers = re.search(r"\d $", found.before) or re.match(r" \d", found.after)
        return not (is_in_a_row_of_numbers and value.replace(" ", "").isdigit())
    if value[1:].isdigit() and (len(value) < 11 or (value[1] == "1" and len(value) != 12)):
        return False  # a number on an added line of a diff
    is_sum = re.search(r"[0-9A-Za-z)]$", found.lead[-1:])
    is_decimal = re.search(r"^\+\d+\.\d+$|\d\.\d+ |\d{4}-\d\d-\d\d$", value)
    return not is_sum and not is_decimal


def _is_labelled_number(found: Candidate) -> bool:
    return 7 <= len(_digits(found.value)) <= 19 and not re.match(r"\d{4}-\d\d-\d\d", found.value)


def _is_public_address(found: Candidate) -> bool:
    try:
        address = ipaddress.ip_address(found.value)
    except ValueError:
        return False
    is_resolver = found.value in impersonal.PUBLIC_RESOLVERS
    return address.is_global and not address.is_multicast and not is_resolver


_NAMES_A_HOST = re.compile(r"(?i)\bip|dns|host|server|ping|addr|//$|@$")


def _is_public_ipv4(found: Candidate) -> bool:
    lead = found.lead[-70:]
    if found.value.endswith(".0") and re.match(r"/(?:1?\d|2[0-4])\b", found.after):
        return False  # a whole network
    is_version = re.search(
        r"(?i)(?:version|\bver|\bv|release|build|section|\boid)\W{0,4}$|[=~><]=$|\d\.$|[a-z]-$"
        r"|(?:chrome|safari|firefox|edg|opr)/$|\d \.$"
        r"|(?:kernel|driver|firmware|rails|jdbc\d*|(?:opencv|nvidia|types)-[\w-]+|:a[mr][dm]64)"
        r"[ :(]+$|version</key><string>$|\b(?:upgrad|bump)\w* \S+ from (?:\S+ to )?$",
        lead,
    ) or re.match(r"\.\d|\.(?:jar|dll|zip|t?gz|tar|whl|txt|adoc|md)|[-+][a-z]", found.after)
    if len(found.value) == 7 and not _NAMES_A_HOST.search(lead[-30:]):
        return False  # 1.2.3.4 is more often a version
    return not is_version and _is_public_address(found)


_SOURCE_FILE = re.compile(r"\.(?:[jt]sx?|py|html?|css|vue|md|json|php|cs|go|rs|java|png|svg)$")
_PLAIN_HOMES = ("/Users/", " /home/", '"/home/', "\n/home/")
_HOME_PARENT = re.compile(
    r"(?:^|[^\w.\])-]|(?<!\w)(?:[ab]|-[IL]|\.\.|var|usr|export|mnt|data|nfs|host|Data))[/\\]+home[/\\]+$",
    re.ASCII,
)


def _is_home_owner(found: Candidate) -> bool:
    name = found.value
    if impersonal.is_role(name) or _SOURCE_FILE.search(name) or name.isdigit():
        return False
    if found.before.endswith(_PLAIN_HOMES):
        return True
    parent = "home" in found.before[-12:] and re.search(r"[/\\]+home[/\\]+$", found.before)
    if not parent:
        return True
    lead = found._replace(before=found.before[: parent.start()]).lead
    # src/pages/home/ and example.org/home/ are not home folders.
    return bool(
        _HOME_PARENT.search(lead[-12:] + "/home/") or re.search(r"wsl|(?<![\w/:.])/\w+$", lead)
    )


def _is_login(found: Candidate) -> bool:
    return not impersonal.is_role_and_group(found.value)


_NAME_LETTER = rf"(?:[{_LETTER}\p{{Han}}\p{{Cyrillic}}]|{_ESCAPED_LETTER})"
_NAME = rf"{_NAME_LETTER}+(?:[.@-]{_NAME_LETTER}+)*"
_SLASH = r"(?:\\*/|\\+)"
_HOMES = (
    r"(?:/(?:Users|home)\\*/|\\(?:Users|home)\\+"
    rf"|(?:[A-Za-z]:|\$){_SLASH}(?i-u:users|documents and settings){_SLASH})"
)
_LABEL_END = rf"(?:[ _-]?(?i-u:number|no\.?|num|nr|#))?(?:{QUOTE})?(?: is|[:=：])? *(?:{QUOTE})?"

EMAILS = RuleSet(
    r"@[^\s@]+\.|%40",
    Rule(
        "email",
        rf"[{_LETTER}](?:[{_LETTER}.+-]|'[A-Za-z]|{_ESCAPED_LETTER})*(?:@|%40)"
        rf"(?:[{_LETTER}-]+\.)+[A-Za-z]{{2,}}",
        before=rf"{START}|",
        accept=_is_email,
    ),
    rough="@|%40",
)
# A home folder that is one whatever stands around it.
PLAIN_HOME = r"""(?:/Users|[ "\n]/home)/[A-Za-z0-9_.-]+/"""
HOME_PATHS = RuleSet(
    r"[/\\](?i-u:users|home|documents and settings)[/\\]+[^\[/\\]",
    # A Windows name may hold spaces, which is known only when a separator follows.
    Rule(
        "user",
        rf"{_NAME}(?: {_NAME}){{1,2}}",
        before=_HOMES,
        after=r"/|\\+(?:[\w.\\&&[^nrtu]]|[nrtu][a-z]{2})",
        accept=lambda found: found.value.istitle() and _is_home_owner(found),
    ),
    Rule("user", _NAME, before=_HOMES, accept=_is_home_owner),
)
LOGINS = RuleSet(
    r"[-Ff](?:Users|home)[-%]|Users%|pytest-of-|id=\d+\(|LOGNAME=|USER="
    r"|[-r][-w][-xsStT][@+.]? +\d"
    r"|@[\w.-]+[:\x1b ]|-i?Mac|Author:|-[bB]y:|Commit:|From:",
    Rule(
        "user",
        r"[A-Za-z][A-Za-z0-9_]*",
        before=r"(?:^|[^\w-]|\\n|-mnt-c|\b[A-Z]-)-(?:Users|home)-|%2[Ff](?:Users|home)%2[Ff]"
        r"|%5[Cc]Users%5[Cc]|pytest-of-|\b[ug]id=\d+\(|\b(?:LOGNAME|USER|SUDO_USER)=",
        accept=_is_login,
    ),
    # Shell prompts, and the host names that macOS makes from its owner's name.
    Rule(
        "user",
        rf"[A-Za-z](?:[{_LETTER}.-]|{_ESCAPED_LETTER})*",
        before=START,
        after=r"@[\w-]+(?:(?:\x1b\[[0-9;]*m|:)+[~/][^\s$#]*[$#](?: |$)"
        r"| [^\s\]]+(?: %|\][$#]))",
        accept=_is_login,
    ),
    Rule(
        "user",
        r"[A-Za-z][A-Za-z0-9]*",
        before=START,
        after=r"-(?:MacBook|iMac|Mac-mini|Mac-Studio)",
    ),
    # The name beside an address in a commit or a mail.
    Rule(
        "name",
        r"\p{L}[\p{L}\d.' -]*",
        before=r"(?:Author|Commit|From|-[bB]y): +",
        after=r" <(?:[^\s@>]+@|\[EMAIL)",
        accept=lambda found: not impersonal.is_agent(found.value, found.after),
    ),
    # The owner and the group in the output of `ls -l`.
    Rule(
        "user",
        rf"(?:[{_LETTER}.-]|{_ESCAPED_LETTER})+(?: +[A-Za-z_][\w.-]*)?",
        before=r"[-dlcbps](?:[-r][-w][-xsStT]){3}[@+.]? +\d+ +",
        accept=_is_login,
    ),
    rough=r"Users[-%]|home[-%]|pytest-of-|id=|LOGNAME=|USER=|[-r][-w][-xsStT][@+.]? +[0-9]|@|-i?Mac"
    r"|Author:|-[bB]y:|Commit:|From:",
)

_CARD_LABEL = r"(?:(?i-u:card|visa|amex|maestro|\bcc)|卡号)"
_PHONE_LABEL = (
    r"(?:(?i-u:phone|mobile|\btel|\bcell|\bfax|whatsapp|telefon"
    r"|(?:call|text|reach) me (?:at|on))"
    r"|电话|手机号?|電話(?:番号)?|전화번호)[是は]?"
)
_ID_LABEL = (
    r"(?:(?i-u:ssn|social[ _]security|national[ _](?:id|insurance)|passport|aadhaa?r"
    r"|tax[ _-]?id|steuer-?id|personnummer"
    r"|driver'?s?[ _]licen[cs]e|\b(?:cpf|dni|nie|bsn|pesel|nino))"
    r"|\b(?:SIN|PAN|NIR|TIN|EIN)|身份证号?)"
)

_ADDRESSES = RuleSet(
    r"\d\.\d+\.\d+\.\d|[0-9a-fA-F]{3}:[0-9a-fA-F]{1,4}::?[0-9a-fA-F]",
    Rule(
        "ip_address",
        r"\d{1,3}\.\d{1,3}\.\d{1,3}\.\d{1,3}",
        before=START,
        after=r"\b",
        accept=_is_public_ipv4,
    ),
    Rule(
        "ip_address",
        r"[23][0-9a-fA-F]{3}:[0-9a-fA-F]{1,4}(?:::?[0-9a-fA-F]{1,4}){1,6}"
        r"|[0-9a-fA-F]{3,4}(?::[0-9a-fA-F]{1,4}){7}",
        before=START,
        after=r"\b",
        accept=_is_public_address,
    ),
)
_LABELLED_NUMBERS = RuleSet(
    rf"(?:{_CARD_LABEL}|{_PHONE_LABEL}|{_ID_LABEL}){_LABEL_END}[A-Z +(]*\d",
    Rule(
        "card",
        r"\d(?:[ -]?\d){11,18}",
        before=_CARD_LABEL + _LABEL_END,
        accept=_passes_luhn,
    ),
    Rule(
        "phone",
        r"\+?\(?\d(?:[ .()/-]{0,2}\d){6,14}",
        before=_PHONE_LABEL + _LABEL_END,
        accept=_is_labelled_number,
    ),
    Rule(
        "national_id",
        r"(?:[A-Z]{1,5} ?)?\d(?:[ .-]?\d){3,17}(?: ?[A-Z]\b)?",
        before=_ID_LABEL + _LABEL_END,
        accept=lambda found: len(found.value) >= 8,
    ),
)
_PERSONAL_NUMBERS = RuleSet(
    r"\d(?:[ -]?\d){13}|[A-Z]{2}\d\d(?:[A-Z0-9]{11}| [A-Z0-9]{4} )"  # cards and IBANs
    r"|\+[1-9][\d .()-]{6}|\d\) ?\d{3}|\d{3}[ .-]\d{3,4}[ .-]\d{4}|\d{5} \d{6}|\d(?: \d\d){4}"
    r"|\d{3}-\d\d-\d{4}|[A-Z]{2}(?: ?\d\d){3}|\.\d{3}-\d\d|\d{6}-\d{7}|[A-Z]{6}\d\d[A-Z]\d",
    Rule(
        "card",
        r"(?:4\d{3}|5[1-5]\d\d|2[2-7]\d\d|6[0245]\d\d|35\d\d)(?:\d{12}|(?: \d{4}){3}|(?:-\d{4}){3})"
        r"|3[47]\d\d[ -]?\d{6}[ -]?\d{5}|3[068]\d\d[ -]?\d{6}[ -]?\d{4}",
        before=START,
        after=r"\b",
        accept=_is_card,
    ),
    Rule(
        "iban",
        r"[A-Z]{2}\d\d(?:[A-Z0-9]{11,30}|(?: [A-Z0-9]{4}){2,7}(?: [A-Z0-9]{1,3})?)",
        before=START,
        after=r"\b",
        accept=_is_iban,
    ),
    Rule(
        "phone",
        r"\+[1-9]\d{0,2}[ .-]?(?:\(\d{1,4}\)[ .-]?)?\d(?:[ .-]?\d){5,12}"
        r"|(?:1[ -])?\([2-9]\d\d\) ?\d{3}[ .-]\d{4}|(?:001-|1-)?[02-9]\d\d-\d{3}-\d{4}"
        r"|\(0\d{1,4}\) ?\d{3,4}[ -]?\d{2,4}"
        r"|[2-9]\d\d\.\d{3}\.\d{4}|0[1-9]0-\d{4}-\d{4}|0[127]\d{3} \d{6}|020 \d{4} \d{4}"
        r"|1[3-9]\d-\d{4}-\d{4}|[2-9]\d\d [2-9]\d\d \d{4}|0[1-9](?: \d\d){4}",
        before=rf"{START}|[^\w]|^",
        accept=_is_phone,
    ),
    Rule(
        "national_id",
        r"\d{3}-\d\d-\d{4}"  # United States
        r"|[A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]"  # United Kingdom
        r"|\d{3}\.\d{3}\.\d{3}-\d\d"  # Brazil
        r"|[1-8]\d{5}(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d{4}[\dX]"  # China
        r"|\d\d[01]\d[0-3]\d-[1-4]\d{6}"  # South Korea
        r"|[A-Z]{6}\d\d[A-EHLMPRST]\d\d[A-Z]\d{3}[A-Z]",  # Italy
        before=START,
        after=r"\b",
        accept=lambda found: _stands_alone(found) and len(set(_digits(found.value))) > 1,
    ),
)
# Dates and ids pass the first prefilter, which is fast. Few of them pass the second.
NUMBERS = RuleSet(
    r"\d(?:[ .()/-]{0,2}\d){5}|\d\.\d+\.\d+\.\d"
    r"|[0-9a-fA-F]:[0-9a-fA-F]{1,4}:[0-9a-fA-F:]{3}|[23][0-9a-fA-F]{3}:\w+:"
    r"|[A-Z]{2}\d\d|[A-Z]{5}\d",
    _ADDRESSES,
    _LABELLED_NUMBERS,
    _PERSONAL_NUMBERS,
)
