"""The [logs] section of netlift.toml."""

from netlift.section import Section


class LogSettings(Section, frozen=True):
    pass
