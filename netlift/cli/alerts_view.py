"""Open alerts in the terminal: one line for each regression, as on the report's banner."""

from collections.abc import Collection, Iterator, Sequence

from netlift.core.formatting import count_of
from netlift.queries.alerts import Regression


def alert_lines(
    regressions: Sequence[Regression], models: Collection[str] | None = None
) -> Iterator[str]:
    """`models` leaves out the alerts that are on any other model alone."""
    for each in regressions:
        if each.is_open and (models is None or each.model in (None, *models)):
            more = len(each.open_alerts) - 1
            rest = f" For {count_of(more, 'more sign')} of it: netlift check" if more else ""
            yield f"Alert: {each.alerts[0]['message']}{rest}"
