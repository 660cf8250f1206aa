"""The [report] section of netlift.toml."""

from datetime import date

from netlift.settings.section import Section


class Change(Section, frozen=True):
    """Something that may explain a step in the trends, such as a new prompt."""

    day: date
    note: str
    # None marks every model's trend.
    model: str | None = None


class ReportSettings(Section, frozen=True):
    examples: bool = True
    changes: tuple[Change, ...] = ()
