"""Run a read-only DuckDB query over the tables."""

import argparse

from netlift.cli import options
from netlift.cli.output import show_frame


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("query", metavar="QUERY", help="one statement; try 'show tables'")
    options.add_format(parser)


def run(args: argparse.Namespace) -> None:
    from netlift.core.errors import InputError
    from netlift.queries.sql import run_query

    if not args.home.exists():
        raise InputError(f"nothing is stored in {args.home} yet. Run: netlift run PATH")
    show_frame(run_query(options.open_home(args), args.query), args.format)
