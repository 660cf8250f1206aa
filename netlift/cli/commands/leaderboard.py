"""Rank the models, with intervals, over the stored days."""

import argparse

from netlift.cli.options import day
from netlift.cli.ranking_options import add_estimator, add_scope, estimator_scope, load_segments
from netlift.core.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--metric", default="overall", metavar="M", help="default: overall")
    add_scope(parser)
    add_estimator(parser)
    parser.add_argument("--open-weights", action="store_true", help="open-weight models only")
    parser.add_argument("--family", metavar="NAME", help="the releases of one family only")
    parser.add_argument(
        "--released-since", type=day, metavar="DAY", help="models released on or after this day"
    )


def run(args: argparse.Namespace) -> int:
    from netlift.cli.stored_leaderboard import show_default_leaderboard
    from netlift.warehouse.home import Home

    if _is_default(args):
        show_default_leaderboard(Home.open(args.home), args.format)
    else:
        _show_chosen(args)
    return 0


def _is_default(args: argparse.Namespace) -> bool:
    parser = argparse.ArgumentParser()
    add_arguments(parser)
    defaults = vars(parser.parse_args(["--format", args.format]))
    return all(getattr(args, name) == value for name, value in defaults.items())


def _show_chosen(args: argparse.Namespace) -> None:
    from netlift.causal.ranking import OVERALL, rank_segments
    from netlift.causal.scopes import models_in_scope
    from netlift.cli.leaderboard_view import show_leaderboard, show_profiles
    from netlift.cli.output import show_frame

    if args.profile and args.metric != OVERALL:
        raise InputError("--profile sets the weights of overall, so it cannot go with --metric.")
    stored = load_segments(args)
    segments, config = stored.frame, stored.home.config
    scope = estimator_scope(args, stored)
    among = models_in_scope(
        config.models,
        open_weights=args.open_weights,
        family=args.family,
        released_since=args.released_since,
    )
    if among is not None and args.by == "model":
        scope["among"] = among
    elif among is not None:
        segments = segments.filter(segments["model"].is_in(among))
    results = rank_segments(segments, config, metrics=[args.metric], **scope)
    if args.format != "table":
        show_frame(results, args.format)
        return
    show_leaderboard(results, segments, config, by=args.by)
    if args.profile:
        del scope["profile"]
        by_profile = {args.profile: results} | {
            name: rank_segments(segments, config, metrics=[OVERALL], profile=name, **scope)
            for name in config.metrics.all_profiles
            if name != args.profile
        }
        costs = rank_segments(segments, config, metrics=["cost_to_success"], **scope)
        show_profiles(by_profile, costs, config, args.by)
