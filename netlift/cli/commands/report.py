"""Write the report, one HTML page that works offline, and print where it is."""

import argparse
from pathlib import Path

from netlift.cli import options
from netlift.cli.output import say, show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: report.html in the home")
    parser.add_argument(
        "--no-examples",
        action="store_true",
        help="leave out every command, error and message from the logs, for sharing",
    )
    options.add_period(parser)


def run(args: argparse.Namespace) -> None:
    from netlift.core.user_files import atomic_write
    from netlift.queries.change_notes import note_warnings
    from netlift.queries.segments import stored_days
    from netlift.report.page import render_report
    from netlift.report.stored_page import REPORT_KEY
    from netlift.stages.registry import STAGES

    home = options.open_home(args)
    first, last = options.period(args)
    options.warn_of_missing_days(home, STAGES, args)
    stored_days(home, first, last)
    say(*note_warnings(home))
    page = render_report(home, first, last, with_examples=not args.no_examples)
    if args.out:
        with atomic_write(args.out) as file:
            file.write(page)
    else:
        home.store.write(REPORT_KEY, page)
    show(str(args.out or home.store.path(REPORT_KEY)))
