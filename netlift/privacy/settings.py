"""The [privacy] section of netlift.toml."""

from netlift.section import Section


class PrivacySettings(Section, frozen=True):
    pass
