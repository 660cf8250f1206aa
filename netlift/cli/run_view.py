"""The account that a building command closes with."""

from datetime import date

from netlift.alerts.table import OPEN
from netlift.causal.ranking import ALL_TYPES, OVERALL
from netlift.cli.intake_view import held_back_lines, intake_lines, pending_lines, warning_lines
from netlift.cli.leaderboard_view import Outlook, show_ranking
from netlift.cli.output import say, show
from netlift.cli.stored_leaderboard import show_default_leaderboard
from netlift.core.formatting import count_of
from netlift.intake.summary import summarize_intake
from netlift.notify.delivery import deliver
from netlift.queries.alerts import latest_alerts
from netlift.stages.plan import Plan
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import partition_key, published_days, read_parquet

# With more, ranking all of history would make each run slower than the last.
_MOST_SESSIONS_RANKED = 200_000


def show_intake(home: Home) -> None:
    summary = summarize_intake(home)
    for line in intake_lines(summary):
        show(line)
    for line in warning_lines(home, summary, Plan(home)):
        say(line)


def show_stored_leaderboard(home: Home) -> None:
    if not published_days(home.store, "segments"):
        return
    show()
    plan = Plan(home)
    current = (day for day in reversed(plan.days) if plan.is_current("net_improvement", day))
    latest = next((day for day in current if day in plan.manifest.days), None)
    if latest and plan.manifest.total("sessions") > _MOST_SESSIONS_RANKED:
        _show_window(home, latest)
    else:
        show_default_leaderboard(home)
    say("\nFor charts and every metric: netlift report")


def _show_window(home: Home, day: date) -> None:
    results = read_parquet(home.store, partition_key("net_improvement", day))
    overall = results.filter(task_type=ALL_TYPES, metric=OVERALL)
    show(f"The {count_of(home.config.pipeline.window_days, 'day')} to {day}:")
    show_ranking(overall, Outlook(), home.config)
    say("\nFor all stored days, corrected by any labels of yours: netlift leaderboard")


def exit_status(home: Home, first: date = date.min, last: date = date.max) -> int:
    """1, after saying why, if a file was held back or a day of the period is not built.

    Alerts are told of and sent here too, but leave the status alone: that is for netlift check.
    """
    for message in latest_alerts(home).filter(state=OPEN)["message"]:
        say(f"Alert: {message}")
    behind = [p for p in Plan(home).pending() if first <= p.day <= last]
    problems = [*held_back_lines(home), *pending_lines(behind)]
    for line in (*problems, *deliver(home)):
        say(line)
    return 1 if problems else 0
