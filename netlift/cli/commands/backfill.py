"""Rebuild the days of a period, whether or not they are stale."""

import argparse

from netlift.cli import options
from netlift.cli.output import say, show
from netlift.core.allocator import use_system_allocator


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_period(parser, required=True)


def run(args: argparse.Namespace) -> int:
    use_system_allocator()
    from netlift.cli.building import check_paths, exit_status, ingest_sources, run_lock
    from netlift.cli.status_view import pending_lines
    from netlift.core.formatting import count_of
    from netlift.queries.status import Status

    options.period(args)
    home = options.open_home(args)
    check_paths(home)
    with run_lock(home):
        ingest_sources(home)
        days = {day for day in Status(home).plan.days if args.first <= day <= args.last}
        if days:
            from pipelines.launch import launch

            launch(home, backfill=(args.first, args.last))
        status = Status(home)
        rebuilt = days - {day.day for day in status.pending}
        show(f"Rebuilt {count_of(len(rebuilt), 'day')} with sittings, {args.first} to {args.last}.")
        say(*pending_lines(status, lambda day: not args.first <= day <= args.last))
        return exit_status(home, args.first, args.last)
