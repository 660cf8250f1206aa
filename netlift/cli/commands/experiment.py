"""Tell whether an experiment should go on or has its answer, or write a new one.

It is safe to ask every day. With --create, the experiment is added to netlift.toml, for the two
models that you most likely want to compare.
"""

import argparse
import math

import msgspec

from netlift.cli import options
from netlift.cli.output import paragraph, show
from netlift.core.errors import InputError
from netlift.settings.experiments import STARTING_GAIN, UNITS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("--format", choices=("table", "json"), default="table")
    new = parser.add_argument_group("a new experiment")
    new.add_argument("--create", action="store_true", help="add it to netlift.toml")
    new.add_argument(
        "--models",
        nargs="+",
        metavar="[AGENT=]MODEL",
        help="default: your latest. AGENT is claude, codex, gemini or opencode",
    )
    new.add_argument("--unit", choices=UNITS, help="what gets an arm (default: session)")
    new.add_argument("--metric", metavar="M", help="default: first_pass")
    new.add_argument(
        "--min-gain",
        type=_fraction,
        metavar="FRACTION",
        help=f"the smallest gap worth having (default: {STARTING_GAIN}, or 10 points; more if "
        "that would take over six months)",
    )


def _fraction(text: str) -> float:
    try:
        value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        value = math.nan
    if not 0.001 <= value < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a fraction; 0.05 is 5 points")
    return value


def run(args: argparse.Namespace) -> None:
    from netlift.cli.trial_view import show_trial
    from netlift.queries.trials import trial_result

    given = {key: getattr(args, key) for key in ("unit", "metric", "min_gain")}
    choices = {key: value for key, value in given.items() if value}
    lines: list[str] = []
    if args.create:
        from netlift.experiments.starter import create_experiment

        lines = create_experiment(options.open_home(args), args.name, args.models or (), choices)
    elif choices or args.models:
        raise InputError("--models, --unit, --metric and --min-gain go with --create.")
    home = options.open_home(args)
    result = trial_result(home, args.name)
    if args.format == "json":
        show(msgspec.json.encode(result).decode())
    elif args.create:
        show("\n".join(lines))
        paragraph(result.message)
    else:
        show_trial(result, home.config)
