"""List the registered sources, or stop reading some.

Removing a source keeps what was read from it; netlift forget erases.
"""

import argparse

from netlift.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=("list", "remove"), default="list")
    parser.add_argument("paths", nargs="*", metavar="PATH", help="the sources to remove")
    options.add_format(parser)


def run(args: argparse.Namespace) -> int:
    from netlift.cli.output import show, show_frame
    from netlift.errors import InputError
    from netlift.intake.sources import unregister
    from netlift.intake.summary import describe_sources
    from netlift.warehouse.home import Home

    if bool(args.paths) != (args.action == "remove"):
        raise InputError("give either no PATH, or: netlift sources remove PATH...")
    home = Home.open(args.home)
    if args.action == "remove":
        unregister(home, args.paths)
        show("Removed. What was read is kept; netlift forget erases users and sessions.")
    else:
        show_frame(describe_sources(home), args.format)
    return 0
