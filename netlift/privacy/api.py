"""`netlift.redact`."""

import re
from collections.abc import Iterable

import polars as pl

from netlift.errors import InputError
from netlift.privacy.redactor import redact_texts
from netlift.privacy.settings import PrivacySettings


def redact(texts: Iterable[str]) -> list[str]:
    """Each text, with its secrets and personal data replaced by masks such as `[EMAIL]`.

    None stays None, and a lone surrogate becomes U+FFFD.
    """
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        raise InputError("redact takes a list of texts; for one text, use redact([text])[0]")
    series = pl.Series([_checked(index, text) for index, text in enumerate(texts)], dtype=pl.String)
    return redact_texts(series, PrivacySettings()).texts.to_list()


def _checked(index: int, text: object) -> str | None:
    if text is None:
        return None
    if not isinstance(text, str):
        raise InputError(f"redact takes texts, but item {index} is {type(text).__name__}")
    return without_surrogates(text)


def without_surrogates(text: str) -> str:
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)
