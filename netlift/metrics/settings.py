"""The [metrics] section of netlift.toml."""

from netlift.section import Section


class MetricSettings(Section, frozen=True):
    pass
