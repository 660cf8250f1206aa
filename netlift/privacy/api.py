"""`netlift.redact`."""

import re
from collections.abc import Iterable

import polars as pl

from netlift.core.errors import InputError
from netlift.privacy.redactor import redact_texts
from netlift.settings.privacy import PrivacySettings


def redact(texts: Iterable[str]) -> list[str]:
    """Each text, with its secrets and personal data replaced by masks such as `[EMAIL]`.

    None stays None, and a lone surrogate becomes U+FFFD.
    """
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        raise InputError("redact takes a list of texts; for one text, use redact([text])[0]")
    items = list(texts)
    for index, text in enumerate(items):
        if text is not None and not isinstance(text, str):
            raise InputError(f"redact takes texts, but item {index} is {type(text).__name__}")
    try:
        series = pl.Series(items, dtype=pl.String)
    except UnicodeEncodeError:
        items = [text and without_surrogates(text) for text in items]
        series = pl.Series(items, dtype=pl.String)
    # Most texts stay as they are, and need no copy.
    redacted = redact_texts(series, PrivacySettings()).texts
    rows = (redacted != series).arg_true()
    for row, text in zip(rows.to_list(), redacted.gather(rows).to_list(), strict=True):
        items[row] = text
    return items


def without_surrogates(text: str) -> str:
    if text.isascii():
        return text
    try:
        text.encode()
    except UnicodeEncodeError:
        return re.sub("[\ud800-\udfff]", "\ufffd", text)
    return text
