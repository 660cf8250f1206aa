"""What the commands that estimate have in common."""

import argparse
from typing import TYPE_CHECKING, Any

from netlift.cli.options import add_format, add_period, period
from netlift.core.errors import InputError
from netlift.settings.estimation import METHODS, UNCERTAINTIES

if TYPE_CHECKING:
    from netlift.queries.segments import StoredSegments


def add_scope(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--task-type",
        default="all",
        metavar="T",
        help="one task type; or balanced, where every type weighs the same (default: all)",
    )
    parser.add_argument("--profile", metavar="P", help="the weights of the metrics in overall")
    add_period(parser)
    add_format(parser)


def add_estimator(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--method", choices=METHODS, default="auto", help="the estimator")
    parser.add_argument(
        "--uncertainty",
        choices=UNCERTAINTIES,
        default="analytic",
        help="how intervals and p-values are made",
    )
    parser.add_argument(
        "--by",
        default="model",
        metavar="ATTRIBUTE",
        help="rank this in place of the model: harness, project, or a key of attributes",
    )


def load_segments(args: argparse.Namespace) -> "StoredSegments":
    from netlift.causal.ranking import ALL_TYPES, BALANCED_TYPES
    from netlift.cli.output import say
    from netlift.queries.segments import stored_segments
    from netlift.warehouse.home import Home

    first, last = period(args)
    stored = stored_segments(Home.open(args.home), first, last)
    for warning in stored.warnings:
        say(warning)
    known = [ALL_TYPES, BALANCED_TYPES, *stored.frame["task_type"].drop_nulls().unique().sort()]
    if args.task_type not in known:
        raise InputError(
            f"No session has the task type {args.task_type!r}. Choose from {', '.join(known)}."
        )
    return stored


def estimator_scope(args: argparse.Namespace, stored: "StoredSegments") -> dict[str, Any]:
    """The arguments of `rank_segments` that the options and the stored labels settle."""
    names = ("task_type", "profile", "method", "uncertainty", "by")
    return {name: getattr(args, name) for name in names} | {"labelled": stored.labelled}
