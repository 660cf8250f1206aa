"""What the commands that estimate have in common."""

import argparse
from typing import TYPE_CHECKING, Any

from netlift.cli.options import add_format, add_period, period
from netlift.cli.output import say
from netlift.settings.estimation import METHODS, UNCERTAINTIES

if TYPE_CHECKING:
    from netlift.queries.segments import StoredSegments
    from netlift.warehouse.home import Home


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


def load_segments(home: "Home", args: argparse.Namespace) -> "StoredSegments":
    from netlift.queries.leaderboard import check_task_type

    stored = segments_in_period(home, args)
    check_task_type(stored, args.task_type)
    return stored


def segments_in_period(home: "Home", args: argparse.Namespace) -> "StoredSegments":
    """Reads them, and warns of days that are left out or out of date."""
    from netlift.queries.segments import stored_segments

    stored = stored_segments(home, *period(args))
    say(*stored.warnings)
    return stored


def estimator_scope(args: argparse.Namespace, **more: Any) -> dict[str, Any]:
    names = ("task_type", "profile", "method", "uncertainty", "by")
    return {name: getattr(args, name) for name in names} | more
