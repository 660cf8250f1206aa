"""What a building command prints at its end."""

from datetime import date

from netlift.alerts.table import OPEN
from netlift.cli.leaderboard_view import show_leaderboard
from netlift.cli.output import say, show
from netlift.cli.status_view import held_back_lines, intake_lines, pending_lines, warning_lines
from netlift.core.formatting import count_of
from netlift.notify.delivery import deliver
from netlift.queries.alerts import latest_alerts
from netlift.queries.leaderboard import Leaderboard, default_leaderboard, window_if_large
from netlift.queries.segments import has_segments
from netlift.queries.status import Status
from netlift.warehouse.home import Home


def show_intake(home: Home) -> None:
    status = Status(home)
    show("\n".join(intake_lines(status)))
    say(*warning_lines(status))


def show_stored_leaderboard(home: Home) -> None:
    if not has_segments(home):
        return
    show()
    if window := window_if_large(home):
        show(f"The {count_of(home.config.pipeline.window_days, 'day')} to {window.end}:")
        show_leaderboard(Leaderboard(window.rows.to_dicts()), home.config)
        say("\nFor all stored days, corrected by any labels of yours: netlift leaderboard")
    else:
        board, warnings = default_leaderboard(home)
        show_leaderboard(board, home.config)
        say(*warnings)
    say("\nFor charts and every metric: netlift report")


def exit_status(home: Home, first: date = date.min, last: date = date.max) -> int:
    """Returns 1, after saying why, if a file was held back or a day of the period is not built.

    It also prints and sends open alerts, which leave the status alone: that is for netlift check.
    """
    say(*(f"Alert: {message}" for message in latest_alerts(home).filter(state=OPEN)["message"]))
    status = Status(home)
    problems = [*held_back_lines(status), *pending_lines(status, lambda day: first <= day <= last)]
    say(*problems, *deliver(home))
    return 1 if problems else 0
