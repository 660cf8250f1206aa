"""The page that is kept in the home."""

from netlift.warehouse.home import Home

REPORT_KEY = "report.html"
# Near the top of a page with no text from the logs. Earlier releases marked no page.
NO_EXAMPLES_MARK = '<meta name="examples" content="none">'
_TOP_BYTES = 512


def remove_page_with_examples(home: Home) -> bool:
    """Deletes a page that may hold examples which the settings now forbid. True if it did."""
    if home.config.report.examples:
        return False
    try:
        with home.store.path(REPORT_KEY).open("rb") as page:
            if NO_EXAMPLES_MARK.encode() in page.read(_TOP_BYTES):
                return False
    except FileNotFoundError:
        return False
    home.store.delete(REPORT_KEY)
    return True
