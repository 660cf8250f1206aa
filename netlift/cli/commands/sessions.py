"""List and search the stored sessions, with their tasks and cost.

Each TEXT must occur somewhere in the session, in any letter case; quote a phrase. To read a
session that you find: netlift explain SESSION
"""

import argparse
import math

from netlift.cli import options
from netlift.core.errors import InputError
from netlift.core.metrics import STATES

_LISTED = 20


def _amount(text: str) -> float:
    try:
        amount = float(text.removeprefix("$"))
    except ValueError:
        amount = math.nan
    if not 0 <= amount < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not an amount; write it as 2.50")
    return amount


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("phrases", nargs="*", metavar="TEXT")
    parser.add_argument(
        "--in",
        dest="within",
        choices=("prompts", "messages", "all"),
        default="messages",
        help="where to look: messages (the default) adds replies and shell commands to prompts, "
        "and all adds every tool's input and output",
    )
    parser.add_argument("--model", metavar="NAME", help="it, or a subagent, used this model")
    parser.add_argument("--project", metavar="NAME")
    parser.add_argument("--user", metavar="NAME", help="in any case, or its hash")
    parser.add_argument("--state", choices=STATES, help="one of its tasks ended so")
    for flag in ("--min-cost", "--max-cost"):
        parser.add_argument(flag, type=_amount, metavar="AMOUNT")
    options.add_day(parser, "--day", "it was active on this UTC day")
    options.add_period(parser)
    parser.add_argument(
        "--sort", choices=("recent", "cost", "pushbacks"), default="recent", help="default: recent"
    )
    options.add_count(
        parser, "--limit", None, f"rows (default: {_LISTED} in a table, all in json and csv)"
    )
    options.add_format(parser)


def run(args: argparse.Namespace) -> None:
    from dataclasses import fields

    from netlift.cli.sessions_view import show_sessions
    from netlift.queries.session_list import Search, list_sessions
    from netlift.queries.spending import stored_spending

    if args.day and (args.first or args.last):
        raise InputError("give either --day, or --from and --to")
    if args.day:
        args.first = args.last = args.day
    if None not in (args.min_cost, args.max_cost) and args.min_cost > args.max_cost:
        raise InputError(f"--min-cost {args.min_cost:g} is above --max-cost {args.max_cost:g}")
    home = options.open_home(args)
    options.warn_of_missing_days(home, ["events", "tasks"], args)
    search = Search(**{field.name: getattr(args, field.name) for field in fields(Search)})
    spending = stored_spending(home)
    found = list_sessions(home, spending, search, args.sort)
    limit = args.limit or (_LISTED if args.format == "table" else len(found))
    show_sessions(found, spending, args.format, limit)
