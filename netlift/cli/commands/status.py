"""Show the sources, the last intake, and the days that are stale or blocked."""

import argparse

from netlift.cli import options
from netlift.cli.output import show


def run(args: argparse.Namespace) -> None:
    from netlift.cli.status_view import status_lines
    from netlift.queries.status import Status

    show("\n".join(status_lines(Status(options.open_home(args)))))
