"""The page that is kept in the home, and the marks at its top that say how it was written."""

from netlift.core.fingerprints import digest
from netlift.settings.config import Config
from netlift.warehouse.home import Home

REPORT_KEY = "report.html"
# The first release marked no page, so one with no mark may have examples.
_NO_EXAMPLES_MARK = '<meta name="examples" content="none">'
_TOP_BYTES = 512


def page_marks(config: Config, *, with_examples: bool) -> str:
    return _settings_mark(config) + ("" if with_examples else _NO_EXAMPLES_MARK)


def is_page_outdated(home: Home) -> bool:
    """Whether the page is missing, or lacks an edit of the settings that builds no table."""
    return _settings_mark(home.config) not in (_top(home) or "")


def remove_page_with_examples(home: Home) -> bool:
    """Deletes a page that may hold examples which the settings now forbid. True if it did."""
    if home.config.report.examples or (top := _top(home)) is None or _NO_EXAMPLES_MARK in top:
        return False
    home.store.delete(REPORT_KEY)
    return True


def _settings_mark(config: Config) -> str:
    shown = digest(config.report, config.models, config.experiments)
    return f'<meta name="settings" content="{shown}">'


def _top(home: Home) -> str | None:
    try:
        with home.store.path(REPORT_KEY).open("rb") as page:
            return page.read(_TOP_BYTES).decode(errors="replace")
    except FileNotFoundError:
        return None
