"""Apply today's redaction rules to all stored history. What is masked cannot be restored."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none of its own."""


def run(args: argparse.Namespace) -> int:
    from netlift.cli.building import build_stale, building, check_paths, ingest_sources
    from netlift.cli.output import show
    from netlift.cli.run_view import exit_status
    from netlift.core.formatting import count_of
    from netlift.intake.ledger import load_ledger
    from netlift.intake.revision import request_revision
    from netlift.warehouse.home import Home

    home = Home.open(args.home)
    check_paths(home, [])
    with building(home):
        before = sum(load_ledger(home).masked.values())
        request_revision(home, applies_rules=True)
        ingest_sources(home)
        masked = sum(load_ledger(home).masked.values()) - before
        show(f"Masked {count_of(masked, 'more value')}.")
        build_stale(home)
        return exit_status(home)
