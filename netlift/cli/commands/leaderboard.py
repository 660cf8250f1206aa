"""Rank the models, with intervals, over the stored days."""

import argparse
from collections.abc import Sequence

from netlift.cli import options
from netlift.cli.output import say, show_frame
from netlift.core.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--metric", default="overall", metavar="M", help="default: overall")
    options.add_scope(parser)
    options.add_estimator(parser)
    parser.add_argument("--open-weights", action="store_true", help="open-weight models only")
    parser.add_argument("--family", metavar="NAME", help="the releases of one family only")
    options.add_day(parser, "--released-since", "models released on or after this day")


def run(args: argparse.Namespace) -> None:
    from netlift.cli.alerts_view import alert_lines
    from netlift.cli.leaderboard_view import show_leaderboard, show_profiles
    from netlift.queries.alerts import declines_in, regressions
    from netlift.queries.leaderboard import (
        default_leaderboard,
        filter_models,
        leaderboard,
        overall_switches,
        rank,
    )

    if args.profile and args.metric != "overall":
        raise InputError("--profile sets the weights of overall, so it cannot go with --metric.")
    home, warnings = options.open_home(args), list[str]()
    if _is_default(args):
        board, warnings = default_leaderboard(home)
    else:
        stored, among = filter_models(
            options.segments_in_scope(home, args),
            args.by,
            open_weights=args.open_weights,
            family=args.family,
            released_since=args.released_since,
        )
        scope = options.estimator_scope(args, among=among)
        board = leaderboard(stored, args.metric, **scope)
        if args.format == "table" and _is_default(args, options.period_options(args)):
            board.switches = overall_switches(stored, board.rows)
    if args.format != "table":
        show_frame(board.public_frame(), args.format)
    else:
        found = regressions(home, args.last)
        declines = declines_in(home, found, *options.period(args)) if args.by == "model" else {}
        show_leaderboard(board, home.config, args.by, declines, options.period_options(args))
        if args.profile:
            by_profile = {args.profile: board.public_frame()} | {
                name: rank(stored, [args.metric], **scope | {"profile": name})
                for name in home.config.metrics.all_profiles
                if name != args.profile
            }
            show_profiles(
                by_profile, rank(stored, ["cost_to_success"], **scope), home.config, args.by
            )
        say(*alert_lines(found, [row["model"] for row in board.rows]))
    say(*warnings)


def _is_default(args: argparse.Namespace, given: Sequence[str] = ()) -> bool:
    """Whether no option is set but the format and those `given`."""
    parser = argparse.ArgumentParser()
    add_arguments(parser)
    return vars(parser.parse_args(["--format", args.format, *given])).items() <= vars(args).items()
