"""Secrets that are known by their own shape: providers' keys, JWTs and private keys."""

import base64
import re

from netlift.privacy import shapes
from netlift.privacy.rule import COLOUR, START, Candidate, Rule
from netlift.privacy.rule_sets import RuleSet

_PROVIDER_KEYS = (
    r"sk-(?:ant|proj|svcacct|admin|or|lf|live|test|None)-[\w-]{16,}",  # Anthropic, OpenAI, others
    r"sk-[A-Za-z0-9]{20,}[\w-]*",
    r"sk-[a-z0-9_-]{0,12}[A-Z][\w-]{14,}",
    r"(?:sk|rk|pk)_(?:live|test|prod)_\w{10,}",  # Stripe, Clerk
    r"sk_[A-Za-z0-9]{32,}",  # ElevenLabs
    r"whsec_[A-Za-z0-9+/=]{20,}",
    r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16,}",  # AWS
    r"(?:ABSK|IQoJb3JpZ2lu|FwoGZXIvYXdz)[A-Za-z0-9+/=]{40,}",
    r"AIza[\w-]{30,}",  # Google
    r"ya29\.[\w.-]{20,}[\w-]",
    r"AQ\.[A-Z][\w-]{39,}",
    r"GOCSPX-[\w-]{20,}",
    r"1//0[\w-]{30,}",
    r"gh[pousr]_[A-Za-z0-9]{20,}",  # GitHub
    r"github_pat_\w{22,}",
    r"gl(?:pat|dt|rt|ptt|cbt|oas|ft|ffct|imt|soat|agent)-[\w-]{16,}"  # GitLab
    r"(?:\.\w{2}\.\w+|\.[a-z0-9]{9}\b)?",
    r"(?:xox[abeprsocd]|xapp)-[A-Za-z0-9][A-Za-z0-9%-]{9,}",  # Slack
    r"(?:hf|api_org)_[A-Za-z0-9]{30,}",  # Hugging Face
    r"(?:npm|gsk|r8|sbp|pscale_tkn|pscale_pw|lin_api|ntn|secret|rubygems|bkua)_[A-Za-z0-9]{30,}",
    r"(?:xai|pplx|tvly|tvly-dev|fc|csk|pul|NRAK|key|sgp)-[A-Za-z0-9]{27,}",
    r"(?:nvapi|pypi|xkeysib|PMAK|sq0atp|sq0csp)-[\w-]{22,}",
    r"(?:lsv2_(?:pt|sk)|do[opr]_v1|shp(?:at|ca|pa|ss)|pcsk|glsa|sb_secret|phx|CCIPAT)_\w{28,}",
    r"(?:dckr_pat|figd|nfp|sntry[su]|glc|tgp_v1|wandb_v1)_[\w+/=-]{24,}",
    r"tskey-[a-z]+-[A-Za-z0-9-]{16,}",  # Tailscale
    r"SG\.[\w-]{16,}\.[\w-]{16,}",  # SendGrid
    r"hv[sbr]\.[\w-]{24,}",  # Vault
    r"(?:dp\.(?:pt|st|sa|ct)(?:\.[a-z_]+)?|sl(?:\.u)?)\.[A-Za-z0-9][\w-]{23,}",
    r"(?:SK|AC|dapi)[0-9a-fA-F]{32}\b",  # Twilio, Databricks
    r"pat[A-Za-z0-9]{14}\.[0-9a-f]{64}",  # Airtable
    r"(?:ATATT3|ATCTT3|AKCp|cmVmd|EAA[A-Z])[\w=-]{50,}",  # Atlassian, JFrog, Square, Meta
    r"pat-(?:na|eu|ap)\d-[0-9a-f-]{36}",  # HubSpot
    r"A3-[A-Z0-9]{6}-[A-Z0-9-]{29,}",  # 1Password
    r"LS0tLS1CRUdJTi[A-Za-z0-9+/=]{20,}",  # a PEM file in base64, as in a kubeconfig
    r"AGE-SECRET-KEY-1[A-Z0-9]{50,}",
    r"\$(?:2[abxy]\$\d\d|argon2id?|[156y]|apr1)\$[A-Za-z0-9./$=,+]{20,}",  # password hashes
    r"(?:pbkdf2_sha\d+|SCRAM-SHA-256)\$\d+[$:][A-Za-z0-9/$=:+]{20,}",
    r"md5[0-9a-f]{32}\b",  # that of PostgreSQL
    r"\{S?SHA\d*\}[A-Za-z0-9+/]{27,}=*",  # that of LDAP
    r"K10[0-9a-f]{64}::\w+:[\w.]{8,}",  # k3s
    r"[xyzt]prv[A-Za-z0-9]{107}",  # wallets
    r"nsec1[a-z0-9]{58}",  # Nostr
    r"FlyV1 fm\d\w?_[\w+/=,-]{20,}",
    r"(?:sdk|mob)-[0-9a-f]{8}-[0-9a-f-]{27}",  # LaunchDarkly
    r"sq[apu]_[0-9a-f]{40}",  # SonarQube
    r"oy2[a-z0-9]{43}\b",  # NuGet
)
# These start with no fixed text.
_UNPREFIXED_KEYS = (
    r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{40,}",  # Terraform
    r"[0-9a-f]{32}-us\d{1,2}\b",  # Mailchimp
    r"[A-Za-z0-9]{6}_[A-Za-z0-9]{29}_mmk",  # MaxMind
    r"\d{15,16}\|[\w-]{27,}",  # Meta
    r"(?:bot)?\d{8,10}:AA[\w-]{30,}",  # Telegram
    r"[MNO][A-Za-z0-9]{23,27}\.[\w-]{6}\.[\w-]{27,}",  # Discord
    r"[\w~.]{3}\dQ~[\w~.-]{30,}",  # Microsoft Entra
    r"[0-9a-f]{36}NRAL\b",  # New Relic
    r"[0-9a-f]{8}-[0-9a-f-]{27}:fx\b",  # DeepL
)
_MARKS_OF_UNPREFIXED = r"\.atlasv1|-us\d|_mmk|\d{4}\||\d:AA|\.[\w-]{6}\.[\w-]{8}|\dQ~|NRAL|:fx"

# Ordinary names start like these too, so what follows must look random.
_PREFIXES = (
    r"(?:re|npg|napi|[uo]?ak|ops|pnu|rdme|sgp|fo1|fm[12][ar]?|sm_[aps]at|CLOJARS|pscale_[a-z]+"
    r"|(?:duffel|shippo)_(?:live|test)|sc|ext|scauth|authress)_"
    r"|(?:p8e|ico|fio-u|tk-us|HRKU|API|s-s4t2[a-z]{2}|FLWSECK(?:_TEST)?|SWMTKN|v1\.0|bedrock-api-key)-"
    r"|(?:dt0c01|[ps]at)\.|sha256~|LTAI|EAAA|EZ[AT]K|GR1348941|sq0[a-z]{3}-"
)

_KEY_LABEL = r"[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?"
_BEGIN = rf"-{{4,5}} ?BEGIN {_KEY_LABEL} ?-{{4,5}}"
_END = rf"-{{4,5}} ?END {_KEY_LABEL} ?-{{4,5}}"
# Between a key's lines: line ends, plain or escaped, and what diffs, listings and code add.
_GAP = r"""(?:[\s"'+,>#*|→:-]|\\+[nrt"]|\\\n|\d{1,6}(?:[\t→:|]|\\+t))"""
_DATA = r"(?:[A-Za-z0-9+/=]|\\/)"
_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*"
_LAST_LINES = rf"(?:{_GAP}*{_DATA}+)?(?:{_GAP}+={_DATA}{{4}})?"

# These may run over several lines. A key that was cut lacks its first or its last line.
_PRIVATE_KEY = Rule(
    "private_key",
    rf"{_BEGIN}(?:{_GAP}*{_HEADER})*(?:{_GAP}*{_DATA}{{16,}})+(?:{_LAST_LINES}{_GAP}*{_END}"
    rf"|(?:\r?\n|\\n){_DATA}+(?m:$))?"
    rf"|{_BEGIN}(?:{_GAP}*{_DATA}+){{1,3}}{_GAP}*{_END}"
    rf"|{_BEGIN}(?:\s|\\+[nr])*(?:MI[IGH]|MHc|MC4|b3Bl){_DATA}*",
)
_PRIVATE_KEY_END = Rule(
    "private_key", rf"(?:{_DATA}{{16,}}{_GAP}*)+{_LAST_LINES}{_GAP}*{_END}", before=START + "?"
)
_OTHER_PRIVATE_KEY = Rule(
    "private_key",
    rf"{_DATA}{{16,}}(?:{_GAP}+{_DATA}{{16,}})*",
    before=rf"(?:BEGIN OpenVPN Static key V1-+|Private-Lines: \d+){_GAP}+",  # the second is PuTTY's
)
PRIVATE_KEYS = RuleSet(
    "PRIVATE KEY|Static key V1|Private-Lines", _PRIVATE_KEY, _PRIVATE_KEY_END, _OTHER_PRIVATE_KEY
)


def _is_mixed(found: Candidate) -> bool:
    return all(re.search(letters, found.value) for letters in ("[a-z]", "[A-Z]", "[0-9+/]"))


def _is_key_data(found: Candidate) -> bool:
    is_path = found.value.count("/") > 6 or re.search("[a-z]{12}", found.value)
    return _is_mixed(found) and not is_path and not re.fullmatch("[0-9A-Fa-f]+", found.value)


def _is_aws_secret(found: Candidate) -> bool:
    return _is_key_data(found) and bool(re.search(r"(?i)aws|secret|\[API_KEY\]", found.before))


# A name that starts like a key may have a real one after it: ext_storage=AKIA...
_KEY_AFTER_A_NAME = rf"[/=_.-](?:{'|'.join(_PROVIDER_KEYS)})"


def _is_provider_key(found: Candidate) -> bool:
    prefix = re.match(_PREFIXES, found.value)
    if prefix is None or re.search(_KEY_AFTER_A_NAME, found.value):
        return True
    body = found.value[prefix.end() :]
    if prefix[0] == "npg_":
        return "_" not in body and not body.islower()
    is_in_a_name = found.before.endswith("_") or found.after.startswith("(")
    return len(body) >= 16 and not is_in_a_name and shapes.is_random(body.replace(".", ""))


def _is_encoded_token(found: Candidate) -> bool:
    """Whether JSON in base64 is a JWT, a Cloudflare tunnel's token, or has a secret field."""
    data = found.value[: min(len(found.value), 400) // 4 * 4]
    text = base64.urlsafe_b64decode(data).decode("latin-1")
    is_named = re.search(r'(?i)"(?:[ks]|v2|\w*(?:secret|token|key|password))": ?"[^"]{12}', text)
    return bool(is_named) or text.startswith(("eyJ", '{"a":"', '{"auths":'))


def _start_of(key: str) -> str:
    """A key's pattern up to six characters into its random part, to keep a prefilter small."""
    return re.sub(r"\{[1-9].*", "{6}", key)


_BEFORE_KEY = rf"{START}|_|[\s:\x22']"
_PROVIDER_KEY = Rule(
    "api_key",
    "|".join(
        [
            *_PROVIDER_KEYS,
            *_UNPREFIXED_KEYS,
            rf"(?:{_PREFIXES})[\w+/=-]{{6,}}(?:\.?[\w+/=-]){{6}}[\w+/=-]*(?:\.[\w+/=-]{{12,}})*",
        ]
    ),
    before=_BEFORE_KEY,
    accept=_is_provider_key,
)
_STARTS_OF_KEYS = rf"{'|'.join(map(_start_of, _PROVIDER_KEYS))}|(?:{_PREFIXES})[\w+/=-]{{6}}"
PROVIDER_KEYS = RuleSet(
    rf"(?:{_BEFORE_KEY})(?:{_STARTS_OF_KEYS})|{_MARKS_OF_UNPREFIXED}",
    _PROVIDER_KEY,
    scanned=f"{_STARTS_OF_KEYS}|{_MARKS_OF_UNPREFIXED}",
)
TOKENS = RuleSet(
    r"eyJ|ZXlK|slack\.com/|/api/webhooks/|/IncomingWebhook/|otpauth|rtmps?:|/v[123]/[\w-]{8}"
    r"|/hooks/catch/|quiknode",
    Rule("jwt", r"eyJ[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*)?(?:\.[\w-]{16,})*"),
    Rule(
        "secret",
        r"[\w/-]{16,}",
        before=r"hooks\.slack\.com/(?:services|workflows|triggers)/"
        r"|discord(?:app)?\.com/api/webhooks/|/IncomingWebhook/|rtmps?://[\w.:-]+/\w+/",
    ),
    Rule(
        "secret",
        r"[\w/-]{8,}",
        before=r"/hooks/catch/|quiknode\.pro/|/v1/integrations/deploy/",
    ),
    Rule(
        "secret",
        r"(?:eyJ|ZXlK)[\w+/-]{37,}=*",
        before=START,
        after=r"$|[^\w+/.=-]|\.(?:\s|$)",
        accept=_is_encoded_token,
    ),
    # The seed of one-time passwords, and an authenticator's export of several.
    Rule(
        "secret",
        r"[A-Za-z0-9%+/=]{8,}",
        before=r"""otpauth(?:-migration)?:[^\s"']*?(?:[?&;]|u0026)(?:secret|data)=""",
    ),
    # A key as the first step of an API's path, where the name of a resource would stand.
    Rule(
        "secret",
        r"[\w-]{28,}",
        before=r"\.[a-z]+/(?:ws/)?v[123]/",
        accept=lambda found: shapes.is_random(found.value),
    ),
)
# A line from the middle of a PEM or OpenSSH key. The latter is padded with zeros.
KEY_LINES = RuleSet(
    r"[A-Za-z0-9+/]{64}",
    Rule(
        "private_key",
        r"[A-Za-z0-9+/]{64}(?:[A-Za-z0-9+/]{6})?",
        before=rf"(?:^|\\[nt]|{COLOUR})[ \t+>-]*(?:\d+(?:[\t→:]|\\+t) *)?",
        accept=lambda found: found.after[:1] in ("", "\r", "\\", "\x1b") and _is_key_data(found),
    ),
    rough=rf"{shapes.SIGN_OF_CHANCE}|AAA|\d[a-z]+[A-Z]+\d|\+[a-z]*[A-Z]\w",
)
AWS_SECRETS = RuleSet(
    r"(?i-u:aws|secret|\[API_KEY\])",
    Rule(
        "api_key",
        r"[A-Za-z0-9+/]{40}",
        before=r"""[\s,:="']""",
        after=r"""$|[\s,"'\\]|\.(?:\s|$)""",
        accept=_is_aws_secret,
    ),
)
