"""Compare two models on every metric, or two periods of one model."""

import argparse

from netlift.cli.options import day, open_home
from netlift.cli.output import say, show_frame
from netlift.cli.ranking_options import add_estimator, add_scope, estimator_scope, load_segments
from netlift.core.errors import InputError
from netlift.core.formatting import Figures


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("a", metavar="A", help="a model, or a value of what --by names")
    parser.add_argument("b", metavar="B", nargs="?", help="another; leave it out with --split")
    parser.add_argument(
        "--split", type=day, metavar="DAY", help="compare A from this day on with A before it"
    )
    add_scope(parser)
    add_estimator(parser)


def run(args: argparse.Namespace) -> int:
    from netlift.cli.compare_view import BEFORE_AND_AFTER, show_comparison
    from netlift.cli.leaderboard_view import show_experiment
    from netlift.queries.comparison import model_comparison, period_comparison
    from netlift.queries.experiments import suggest_experiment

    if (args.b is None) == (args.split is None):
        raise InputError("Name two models, or one model and --split DAY to compare two periods.")
    stored, scope = load_segments(open_home(args), args), estimator_scope(args)
    if args.split:
        subject, rows = period_comparison(stored, args.a, args.split, **scope)
    else:
        subject, rows = None, model_comparison(stored, args.a, args.b, **scope)
    if args.format != "table":
        if args.split:
            say(BEFORE_AND_AFTER)
        show_frame(rows.drop("notes"), args.format)
        return 0
    show_comparison(rows, stored.home.config, subject)
    if rows["difference"][0] is None and not args.split:
        show_experiment(suggest_experiment(stored, rows.select("a", "b").row(0)), Figures())
    return 0
