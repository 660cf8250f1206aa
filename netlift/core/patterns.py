"""Regular expressions for Polars."""

import re

_ASCII_CLASSES = {r"\b": r"(?-u:\b)", r"\d": "[0-9]", r"\w": "[0-9A-Za-z_]"}


def with_ascii_classes(pattern: str) -> str:
    """The pattern with its digit, word and boundary classes limited to ASCII.

    Unicode classes are slow, and see no boundary between a key and the CJK text beside it.
    """
    return re.sub(r"\\.", lambda escape: _ASCII_CLASSES.get(escape[0], escape[0]), pattern)
