"""The [intent] section of netlift.toml."""

from netlift.section import Section


class IntentSettings(Section, frozen=True):
    pass
