"""Show the sources, the last intake, and the days that are stale or blocked."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none of its own."""


def run(args: argparse.Namespace) -> int:
    from netlift.cli.output import show
    from netlift.cli.status_view import status_lines
    from netlift.warehouse.home import Home

    for line in status_lines(Home.open(args.home)):
        show(line)
    return 0
