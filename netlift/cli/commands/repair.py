"""Restore missing files of the durable record from the daily tables, and build what waited.

If you have a backup of the files or of their logs, put that back and use netlift run instead.
"""

import argparse

from netlift.cli import options
from netlift.cli.output import show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--accept-loss",
        action="store_true",
        help="go on without the events that cannot be restored; every table then loses them",
    )


def run(args: argparse.Namespace) -> int:
    from netlift.cli.building import build_stale, exit_status, ingest_sources, run_lock
    from netlift.core.formatting import count_of
    from netlift.intake.ingest import ingest
    from netlift.intake.lost_parts import lost_part_files
    from netlift.stages.repair import accept_loss, restore_lost_events

    home = options.open_home(args)
    if not lost_part_files(home):
        show("No file of the durable record is missing.")
        return 0
    from quality_checks.gate import audit

    with run_lock(home):
        # A log that still exists is the better source.
        ingest(home, audit)
        restored = restore_lost_events(home, audit)
        show(f"Restored {count_of(restored, 'event')} from the daily tables.")
        if args.accept_loss and (given_up := accept_loss(home)):
            show(f"Gave up what else {count_of(len(given_up), 'missing file')} held.")
        ingest_sources(home)
        build_stale(home)
        return exit_status(home)
