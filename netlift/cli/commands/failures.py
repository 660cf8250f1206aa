"""List recurring failures, with their rates, sessions and fixes.

Shell errors are grouped by their message, and people's pushback by what it would teach the agent.
"""

import argparse

from netlift.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--kind",
        choices=("model_error", "environment", "timeout", "correction"),
        help="default: all",
    )
    parser.add_argument("--model", metavar="NAME", help="only this model's failures")
    options.add_count(
        parser, "--limit", None, "the commonest N groups (default: 20 in a table, else all)"
    )
    options.add_period(parser)
    options.add_format(parser)


def run(args: argparse.Namespace) -> None:
    from netlift.cli.failures_view import show_failures
    from netlift.failures.groups import KINDS, find_failures
    from netlift.queries.segments import stored_days, stored_model

    home = options.open_home(args)
    options.warn_of_missing_days(home, ["events", "user_turns", "shell_calls"], args)
    days = stored_days(home, *options.period(args))
    model = args.model and stored_model(home, args.model)
    failures = find_failures(home, days, kinds=[args.kind] if args.kind else KINDS, model=model)
    show_failures(failures, args.format, args.limit)
