"""The [shell] section of netlift.toml."""

from netlift.section import Section


class ShellSettings(Section, frozen=True):
    pass
