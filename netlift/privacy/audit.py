"""The quality gates' scan for secrets that survived redaction.

It has patterns of its own, so that it still works when the rules are broken. Each must be narrower
than a rule, since a false alarm blocks a day.
"""

from itertools import accumulate

import polars as pl

from netlift.privacy.impersonal import is_impersonal_address, is_role
from netlift.privacy.look_alikes import is_stand_in_key
from netlift.privacy.redactor import allowed_spans, find_spans
from netlift.privacy.rule import Candidate, Rule, Span, without_brackets
from netlift.settings.privacy import PrivacySettings


def _is_somebodys(found: Candidate) -> bool:
    if "@" not in found.value:
        return not is_stand_in_key(found.value + found.after)
    address = found.value.strip().strip("<>\"',")
    # A role's address is masked or not by its place, so it is not unmistakable.
    return not (is_impersonal_address(address) or is_role(address.partition("@")[0]))


_UNMISTAKABLE = Rule(
    "secret",
    r"\b(?:(?:AKIA|ASIA)[A-Z0-9]{16}|gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{22}|AIza[\w-]{35}"
    r"|sk-(?:ant|proj)-[\w-]{20}|sk-[A-Za-z0-9]{20}|[sr]k_live_\w{16}|glpat-[\w-]{20}"
    r"|xox[abp]-\d[A-Za-z0-9-]{10}|(?:hf|npm)_[A-Za-z0-9]{34}|eyJ[\w-]{10,}\.eyJ[\w-]{10})"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----(?:\s|\\n)*[A-Za-z0-9+/]{16}"
    r"""|(?:^|[\s<"'])[a-z][a-z0-9._]{3,}@[a-z]{2}[a-z0-9-]*\.(?:com|org|net)(?:$|[\s>"',])""",
    accept=_is_somebodys,
)
# Each is searched for many times faster than the whole pattern, or than both together.
_KEY_PREFILTER = (
    "AKIA|ASIA|gh[pousr]_|github_pat_|AIza|sk-|k_live_|glpat-|xox|hf_|npm_|eyJ|PRIVATE KEY"
)
_EMAIL_PREFILTER = r"@[a-z0-9-]+\.(?:com|org|net)"


def count_surviving_secrets(texts: pl.Series, settings: PrivacySettings) -> int:
    """The number of texts that hold an unmistakable key, token or e-mail address."""
    texts = texts.cast(pl.String)
    texts = texts.filter(texts.str.contains(_KEY_PREFILTER) | texts.str.contains(_EMAIL_PREFILTER))
    texts = without_brackets(texts)
    found = find_spans([_UNMISTAKABLE], texts)
    return sum(_is_any_unallowed(texts[row], spans, settings) for row, spans in found.items())


def _is_any_unallowed(text: str, found: list[Span], settings: PrivacySettings) -> bool:
    # The allow-list applies to single lines, and to the whole text for keys of several lines.
    lines = text.split("\n")
    starts = [0, 0, *accumulate(len(line) + 1 for line in lines)]
    is_allowed = bytearray(len(text))
    for row, spans in allowed_spans(pl.Series([text, *lines]), settings).items():
        for start, end, *_ in spans:
            is_allowed[starts[row] + start : starts[row] + end] = b"\1" * (end - start)
    return any(is_allowed.find(1, span.start, span.end) < 0 for span in found)
