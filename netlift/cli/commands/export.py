"""Write desensitized corrections and shell recoveries as JSON Lines, to train on.

A correction is exported if the person accepted its answer, and a recovery if the model fixed
its own command.
"""

import argparse
from collections import Counter
from pathlib import Path

from netlift.cli import options
from netlift.cli.output import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--format",
        choices=("chat", "preference"),
        default="chat",
        help="whole conversations, or pairs of a chosen and a rejected answer (default: chat)",
    )
    parser.add_argument("--kind", choices=("correction", "recovery"), help="default: both")
    parser.add_argument("--model", metavar="NAME", help="only this model's mistakes")
    options.add_period(parser)
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: standard output")


def run(args: argparse.Namespace) -> None:
    from netlift.core.user_files import atomic_write
    from netlift.failures.export import WITHHELD, export_lines
    from netlift.queries.segments import stored_days, stored_model

    home = options.open_home(args)
    options.warn_of_missing_days(home, ["events", "user_turns", "shell_calls"], args)
    days = stored_days(home, *options.period(args))
    model = args.model and stored_model(home, args.model)
    counts: Counter[str] = Counter()
    lines = export_lines(home, days, args.format, counts, kind=args.kind, model=model)
    with atomic_write(args.out) as file:
        file.writelines(lines)
    say(f"Exported corrections: {counts['correction']:,}. Recoveries: {counts['recovery']:,}.")
    if counts[WITHHELD]:
        say(f"Withheld for holding what looks like a secret: {counts[WITHHELD]:,}.")
