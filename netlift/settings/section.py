"""The base of every section of netlift.toml, and the types and check that several share."""

import re
from typing import Annotated

import msgspec

Count = Annotated[int, msgspec.Meta(ge=0)]
Positive = Annotated[int, msgspec.Meta(ge=1)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A ValueError raised in `__post_init__` is reported with the section's key."""


def check_pattern(key: str, pattern: str) -> bool:
    """Refuses a pattern that Polars cannot compile. Returns whether it matches the empty text."""
    import polars as pl  # Slow to load, and most configurations have no pattern.

    try:
        return bool(pl.Series([""]).str.contains(pattern).item())
    except pl.exceptions.PolarsError as error:
        # Only this line: the others repeat the pattern, which may itself be a secret.
        causes = re.findall(r"(?m)^error: (.*)", str(error)) or ["it is too large"]
        raise ValueError(f"{key} is not a usable regular expression: {causes[0]}") from None
