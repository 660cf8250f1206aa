"""Compare two models on every metric, or two periods of one model."""

import argparse
from typing import TYPE_CHECKING

from netlift.cli.options import day
from netlift.cli.ranking_options import add_estimator, add_scope, estimator_scope, load_segments
from netlift.core.errors import InputError

if TYPE_CHECKING:
    from netlift.settings.config import Config


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("a", metavar="A", help="a model, or a value of what --by names")
    parser.add_argument("b", metavar="B", nargs="?", help="another; leave it out with --split")
    parser.add_argument(
        "--split", type=day, metavar="DAY", help="compare A from this day on with A before it"
    )
    add_scope(parser)
    add_estimator(parser)


def run(args: argparse.Namespace) -> int:
    from netlift.causal.head_to_head import compare, compare_periods
    from netlift.causal.segment_units import arms_of
    from netlift.cli.compare_view import BEFORE_AND_AFTER, show_comparison
    from netlift.cli.leaderboard_view import experiment_advice
    from netlift.cli.output import paragraph, say, show, show_frame

    if (args.b is None) == (args.split is None):
        raise InputError("Name two models, or one model and --split DAY to compare two periods.")
    stored = load_segments(args)
    segments, config, scope = stored.frame, stored.home.config, estimator_scope(args, stored)
    arms = arms_of(segments, args.by)
    known = arms.drop_nulls().unique().sort().to_list()
    names = [
        _resolve(name, known, args.by, config) for name in (args.a, args.b) if name is not None
    ]
    if args.split:
        rows = compare_periods(segments.filter(arms == names[0]), config, args.split, **scope)
    elif names[0] == names[1]:
        raise InputError(
            f"Both name {names[0]}. For two of its periods, give it once with --split."
        )
    else:
        rows = compare(segments, config, *names, **scope)
    if args.format != "table":
        if args.split:
            say(BEFORE_AND_AFTER)
        show_frame(rows, args.format)
        return 0
    show_comparison(rows, config, subject=names[0] if args.split else None)
    if rows["difference"][0] is None and not args.split:
        show()
        paragraph(experiment_advice(names, segments, config, "overall"))
    return 0


def _resolve(name: str, known: list[str], by: str, config: "Config") -> str:
    from netlift.core.model_names import canonical_model

    for spelling in (name, canonical_model(name, config.models) if by == "model" else name):
        if spelling in known:
            return spelling
    raise InputError(f"No session has the {by} {name!r}. Stored: {', '.join(known) or 'none'}.")
