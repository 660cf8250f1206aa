"""The [privacy] section of netlift.toml."""

import re
from typing import Annotated, Literal

import msgspec

from netlift.settings.section import Section, check_pattern

DEFAULT_NAMES_MODEL = "dslim/bert-base-NER"

_Length = Annotated[int, msgspec.Meta(ge=200)]


class PrivacySettings(Section, frozen=True):
    # The name of a mask, and the regular expression that finds its values.
    patterns: dict[str, str] = {}  # noqa: RUF012 (msgspec copies it)
    # Regular expressions for text that is never masked.
    allow: tuple[str, ...] = ()
    mask_names: bool = False
    names_model: str = DEFAULT_NAMES_MODEL
    names_in: tuple[Literal["text", "tool_input", "stdout", "stderr"], ...] = ("text",)
    max_output_chars: _Length = 4_000
    max_input_chars: _Length = 16_000
    max_text_chars: _Length = 16_000

    def __post_init__(self) -> None:
        for name, pattern in self.patterns.items():
            if not re.fullmatch(r"[A-Za-z][A-Za-z_]{0,39}", name):
                raise ValueError(f"patterns.{name}: a name is up to 40 letters and underscores")
            _check_pattern(f"patterns.{name}", pattern)
        for index, pattern in enumerate(self.allow):
            _check_pattern(f"allow[{index}]", pattern)

    def for_column(self, column: str) -> "PrivacySettings":
        """These settings, with the slow search for names left on only where it was asked for."""
        if self.mask_names and column not in self.names_in:
            return msgspec.structs.replace(self, mask_names=False)
        return self


def _check_pattern(key: str, pattern: str) -> None:
    if check_pattern(key, pattern):
        raise ValueError(f"{key} matches the empty text; make it need at least one character")
    # Rules wrap the pattern in a group, which a trailing comment would leave open.
    check_pattern(key, f"(?P<netlift_value>{pattern})")
