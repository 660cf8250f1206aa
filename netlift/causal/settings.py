"""The [estimation] section of netlift.toml."""

from netlift.section import Section


class EstimationSettings(Section, frozen=True):
    pass
