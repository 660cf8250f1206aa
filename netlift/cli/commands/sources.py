"""List the registered sources, or stop reading some.

Removing a source keeps what was read from it, unless --erase is given.
"""

import argparse

from netlift.cli import options
from netlift.cli.output import show, show_frame


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_format(parser)
    remove = parser.add_subparsers(dest="action").add_parser("remove", help="stop reading sources")
    options.add_home(remove)
    remove.add_argument("paths", nargs="+", metavar="PATH")
    remove.add_argument(
        "--erase",
        action="store_true",
        help="also drop what was read from the files now under them, so as to read them afresh",
    )


def run(args: argparse.Namespace) -> int:
    from netlift.intake.sources import unregister
    from netlift.intake.summary import describe_sources

    if args.action is None:
        show_frame(describe_sources(options.open_home(args)), args.format)
    elif args.erase:
        return _remove_and_erase(args)
    else:
        unregister(options.open_home(args), args.paths)
        show("Removed. What was read is kept; netlift forget erases users and sessions.")
    return 0


def _remove_and_erase(args: argparse.Namespace) -> int:
    from netlift.cli.building import build_stale, exit_status, ingest_sources, run_lock
    from netlift.core.errors import NetliftError
    from netlift.core.formatting import count_of
    from netlift.intake.lost_parts import loss_lines
    from netlift.intake.revision import request_revision
    from netlift.intake.sources import Source, absolute_source, source_files, unregister

    home = options.open_home(args)
    unwanted = [Source(absolute_source(path)) for path in args.paths]
    with run_lock(home):
        if loss := list(loss_lines(home)):
            raise NetliftError("\n".join(["nothing was removed.", *loss]))
        files = [f for f in source_files(home) if any(s.contains(f.file.path) for s in unwanted)]
        unregister(home, args.paths)
        request_revision(home, dropped_files=[file.file_id for file in files])
        ingest_sources(home)
        show(f"Removed, with what was read from {count_of(len(files), 'file')}.")
        build_stale(home)
        return exit_status(home)
