"""Exit 1 if an alert is open, for a release pipeline.

It looks at the latest day that has sittings, and builds nothing: run netlift run first. It also
exits 1 if it cannot tell, because that day is not built or a gate has held recent data back.
"""

import argparse

from netlift.cli import options
from netlift.cli.output import say, show, show_frame


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", metavar="NAME", help="only alerts on this model, or on all")
    parser.add_argument(
        "--cause",
        action="append",
        choices=("model", "task_mix", "environment"),
        help="only alerts with this cause; may be repeated",
    )
    options.add_day(parser, "--day", "as of this UTC day")
    options.add_format(parser)


def run(args: argparse.Namespace) -> int:
    from netlift.queries.release_check import release_check

    found = release_check(options.open_home(args), args.day, args.model, args.cause)
    if args.format != "table":
        show_frame(found.open, args.format)
    elif found.open.height:
        show(f"Alerts open on {found.day}:")
        for alert_id, message in found.open.select("alert_id", "message").iter_rows():
            show(f"  {alert_id}  {message}")
    elif not found.blockers:
        show(f"No alert is open on {found.day}.")
    say(*found.remarks, *found.blockers)
    return 1 if found.open.height or found.blockers else 0
