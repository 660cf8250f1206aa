"""List the registered sources, or stop reading some.

Removing a source keeps what was read from it, unless --erase is given.
"""

import argparse

from netlift.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=("list", "remove"), default="list")
    parser.add_argument("paths", nargs="*", metavar="PATH", help="the sources to remove")
    parser.add_argument(
        "--erase",
        action="store_true",
        help="also drop what was read from the files now under them, so as to read them afresh",
    )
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
    if args.erase and args.paths:
        return _remove_and_erase(args)
    if args.action == "remove":
        unregister(home, args.paths)
        show("Removed. What was read is kept; netlift forget erases users and sessions.")
    else:
        show_frame(describe_sources(home), args.format)
    return 0


def _remove_and_erase(args: argparse.Namespace) -> int:
    from netlift.cli.building import build_stale, building, take_in
    from netlift.cli.output import show
    from netlift.cli.run_view import exit_status
    from netlift.intake.revision import request_revision
    from netlift.intake.sources import Source, absolute_source, source_files, unregister
    from netlift.warehouse.home import Home

    home = Home.open(args.home)
    unwanted = [Source(absolute_source(path)) for path in args.paths]
    with building(home):
        files = [f for f in source_files(home) if any(s.holds(f.file.path) for s in unwanted)]
        unregister(home, args.paths)
        request_revision(home, dropped_files=[file.file_id for file in files])
        take_in(home)
        show(f"Removed, with what was read from {len(files):,} files.")
        build_stale(home)
        return exit_status(home)
