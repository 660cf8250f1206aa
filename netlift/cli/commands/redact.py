"""Apply today's redaction rules to all stored history. What is masked cannot be restored."""

import argparse

from netlift.cli import options
from netlift.cli.output import show


def run(args: argparse.Namespace) -> int:
    from netlift.cli.building import build_stale, check_paths, exit_status, ingest_sources, run_lock
    from netlift.core.formatting import count_of
    from netlift.intake.revision import request_revision
    from netlift.queries.status import Status

    home = options.open_home(args)
    check_paths(home)
    with run_lock(home):
        before = Status(home).intake.masked.total()
        request_revision(home, applies_rules=True)
        ingest_sources(home)
        masked = Status(home).intake.masked.total() - before
        show(f"Masked {count_of(masked, 'more value')}.")
        build_stale(home)
        return exit_status(home)
