"""Run a read-only DuckDB query over the tables."""

import argparse

from netlift.cli import options
from netlift.cli.output import say, show_frame


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("query", metavar="QUERY", help="one statement; try 'show tables'")
    options.add_format(parser)


def run(args: argparse.Namespace) -> None:
    from netlift.core.errors import InputError
    from netlift.queries.sql import missing_file_warnings, run_query

    if not args.home.exists():
        raise InputError(f"nothing is stored in {args.home} yet. Run: netlift run PATH")
    home = options.open_home(args)
    show_frame(run_query(home, args.query), args.format)
    say(*missing_file_warnings(home, args.query))
