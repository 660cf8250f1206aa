"""Read logs, build every stale day, and print the spending and the leaderboard.

Each PATH, a file or a folder, is registered as a source. With no PATH, the registered
sources are read.
"""

import argparse

from netlift.cli import options
from netlift.core.allocator import use_system_allocator
from netlift.core.errors import InputError
from netlift.core.imports import lasting_imports


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH")
    parser.add_argument("--user", metavar="NAME", help="whose logs these are, if they do not say")
    parser.add_argument(
        "--namespace",
        metavar="NAME",
        help="sources with the same namespace share session ids, and so can continue each other",
    )


def run(args: argparse.Namespace) -> int:
    use_system_allocator()
    with lasting_imports():
        from netlift.cli import building

    if (args.user or args.namespace) and not args.paths:
        raise InputError("--user and --namespace describe a source: name its PATH too")
    home = options.open_home(args)
    building.check_paths(home, args.paths)
    with building.run_lock(home):
        building.ingest_sources(home, args.paths, args.user, args.namespace)
        building.build_stale(home)
        building.show_intake(home)
        building.show_spending(home)
        building.show_stored_leaderboard(home)
        return building.exit_status(home)
