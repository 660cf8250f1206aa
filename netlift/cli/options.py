"""Arguments that several commands share."""

import argparse
from datetime import date
from typing import TYPE_CHECKING

from netlift.core.errors import InputError

if TYPE_CHECKING:
    from netlift.warehouse.home import Home


def open_home(args: argparse.Namespace) -> "Home":
    from netlift.warehouse.home import Home

    return Home.open(args.home)


def day(text: str) -> date:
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


def add_format(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=("table", "json", "csv"), default="table")


def add_period(parser: argparse.ArgumentParser, *, required: bool = False) -> None:
    for flag, name in (("--from", "first"), ("--to", "last")):
        parser.add_argument(
            flag, dest=name, type=day, metavar="DAY", required=required, help=f"the {name} UTC day"
        )


def period(args: argparse.Namespace) -> tuple[date | None, date | None]:
    if args.first and args.last and args.first > args.last:
        raise InputError(f"--from {args.first} is after --to {args.last}")
    return args.first, args.last
