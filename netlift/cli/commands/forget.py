"""Erase users or sessions from every table, cache and report, for good.

Hashed tombstones stay, so that no later run stores the data again.
"""

import argparse

from netlift.cli import options
from netlift.cli.output import say, show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--user", action="append", default=[], metavar="NAME", help="in any case, or its hash"
    )
    parser.add_argument("--session", action="append", default=[], metavar="ID")


def run(args: argparse.Namespace) -> int:
    from netlift.cli.building import build_stale, check_paths, exit_status, ingest_sources, run_lock
    from netlift.core.errors import InputError
    from netlift.core.formatting import count_of
    from netlift.intake.forgotten_draws import forget_draws
    from netlift.intake.revision import add_tombstones, find_sessions, has_id_collision
    from netlift.intake.sources import load_sources
    from netlift.intake.tombstones import Tombstones
    from netlift.stages.labels import forget_sessions
    from pipelines.run_history import mask_forgotten_names

    if not args.user and not args.session:
        raise InputError("say what to forget, with --user NAME or --session ID")
    home = options.open_home(args)
    check_paths(home)
    with run_lock(home):
        ingest_sources(home)
        found = find_sessions(home, args.user, args.session)
        sessions = found["session_id"].unique().to_list()
        forget_sessions(home, sessions)
        add_tombstones(home, found, args.user)
        draws = forget_draws(home, sessions, args.user)
        mask_forgotten_names(home)
        ingest_sources(home)
        events = count_of(found["event_id"].n_unique(), "event")
        show(f"Erased {events} of {count_of(len(sessions), 'session')}.")
        if draws:
            show(f"Erased {count_of(draws, 'draw')} too.")
        if has_id_collision(home, args.session):
            say("An unrelated session had the same logged id, and now goes by that name.")
        for source in load_sources(home):
            if Tombstones(home).mask_forgotten_names([source.path]) != [source.path]:
                say(f"The source {source.path} holds a forgotten name; see netlift sources remove.")
        say("Your log files, backups, shadow runs and saved reports or exports are untouched.")
        build_stale(home)
        return exit_status(home)
