"""Show tokens and cost, the cost of a finished task, and the share spent on rework.

A call counts on the UTC day on which it was made, at your own price or else that day's list price.
"""

import argparse

from netlift.cli import options
from netlift.cli.output import say, show_frame


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--by",
        choices=("day", "model", "user", "project", "session"),
        default="model",
        help="default: model",
    )
    options.add_count(parser, "--limit", None, "only the latest N days, or the N dearest rows")
    options.add_period(parser)
    options.add_format(parser)


def run(args: argparse.Namespace) -> None:
    from netlift.cli.spend_view import limited, show_breakdown, warn_of_stale_tasks
    from netlift.queries.spending import stored_spending, with_task_costs
    from netlift.queries.task_costs import task_costs

    home, period = options.open_home(args), options.period(args)
    options.warn_of_missing_days(home, ["events"], args)
    spending, tasks = stored_spending(home, *period), task_costs(home, *period)
    if args.format == "table":
        show_breakdown(spending, tasks, args.by, args.limit)
    else:
        show_frame(
            limited(with_task_costs(spending, tasks, args.by), args.by, args.limit), args.format
        )
        say(*tasks.notes(), *spending.notes())
        warn_of_stale_tasks(tasks)
