"""Arguments that several commands share, and the home and segments that they select."""

import argparse
from collections.abc import Iterable
from datetime import date
from typing import TYPE_CHECKING, Any

from netlift.cli.output import say
from netlift.core.errors import InputError
from netlift.core.intents import TASK_KINDS
from netlift.settings.estimation import METHODS, UNCERTAINTIES

if TYPE_CHECKING:
    from netlift.queries.segments import StoredSegments
    from netlift.warehouse.home import Home


def open_home(args: argparse.Namespace) -> "Home":
    """Opens the home. Any command enforces `examples = false`, since people set it to share."""
    from netlift.report.stored_page import REPORT_KEY, remove_page_with_examples
    from netlift.warehouse.home import Home

    home = Home.open(args.home)
    try:
        if remove_page_with_examples(home):
            say(f"Removed {REPORT_KEY}, which had examples. netlift report writes it without.")
    except PermissionError:
        say(f"{REPORT_KEY} still has examples from the logs: you may not remove it.")
    return home


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a day; write it as 2026-03-01") from None


def _positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def add_count(
    parser: argparse._ActionsContainer, flag: str, default: int | None, what: str = ""
) -> None:
    """Adds an option that takes a whole number above 0."""
    if default:
        what = f"{what} (default: {default})" if what else f"default: {default}"
    parser.add_argument(flag, type=_positive_int, default=default, metavar="N", help=what)


def add_day(parser: argparse.ArgumentParser, flag: str, what: str, **more: Any) -> None:
    parser.add_argument(flag, type=_day, metavar="DAY", help=what, **more)


def add_home(parser: argparse.ArgumentParser) -> None:
    # Suppressed, so that a subcommand's default does not undo a value given before it.
    parser.add_argument(
        "--home",
        metavar="DIR",
        default=argparse.SUPPRESS,
        help="the folder of the warehouse and netlift.toml (default: $NETLIFT_HOME or ./.netlift)",
    )


def add_format(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=("table", "json", "csv"), default="table")


def add_period(parser: argparse.ArgumentParser, *, required: bool = False) -> None:
    for flag, name in (("--from", "first"), ("--to", "last")):
        add_day(parser, flag, f"the {name} UTC day", dest=name, required=required)


def period(args: argparse.Namespace) -> tuple[date | None, date | None]:
    if args.first and args.last and args.first > args.last:
        raise InputError(f"--from {args.first} is after --to {args.last}")
    return args.first, args.last


def period_options(args: argparse.Namespace) -> list[str]:
    """The options that give another command the same period."""
    given = {"--from": args.first, "--to": args.last}
    return [word for flag, day in given.items() if day for word in (flag, str(day))]


def add_task_kind(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--task-kind",
        choices=("all", *TASK_KINDS),
        metavar="K",
        help=f"one kind of request: {', '.join(TASK_KINDS)} (default: all)",
    )


def add_scope(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--task-type",
        default="all",
        metavar="T",
        help="one task type; or balanced, where every type weighs the same (default: all)",
    )
    add_task_kind(parser)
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


def warn_of_missing_days(
    home: "Home", tables: Iterable[str] | None = None, args: argparse.Namespace | None = None
) -> None:
    """Names the days of the period that lack a file; by default, of any table about sessions."""
    from netlift.queries.missing_days import SESSION_TABLES, missing_day_warnings

    days = period(args) if args else ()
    say(*missing_day_warnings(home, SESSION_TABLES if tables is None else tables, *days))


def segments_in_scope(home: "Home", args: argparse.Namespace) -> "StoredSegments":
    from netlift.queries.leaderboard import check_task_type

    stored = segments_in_period(home, args).of_task_kind(args.task_kind)
    check_task_type(stored, args.task_type)
    return stored


def segments_in_period(home: "Home", args: argparse.Namespace) -> "StoredSegments":
    """Reads the segments, and warns of days that are left out or out of date."""
    from netlift.queries.segments import stored_segments

    stored = stored_segments(home, *period(args))
    say(*stored.warnings)
    return stored


def estimator_scope(args: argparse.Namespace, **more: Any) -> dict[str, Any]:
    names = ("task_type", "profile", "method", "uncertainty", "by")
    return {name: getattr(args, name) for name in names} | more
