"""The base of every section of netlift.toml."""

import msgspec


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A ValueError raised in `__post_init__` is reported with the section's key."""
