"""Draw an arm for a router, record the draw, and print the arm's model.

KEY is the session's id as your logs spell it; where the unit is a user or a day, the user's.
The same key gets the same arm again.
"""

import argparse

import msgspec

from netlift.cli.output import show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="an experiment of netlift.toml")
    parser.add_argument("key", metavar="KEY")
    parser.add_argument(
        "--format",
        choices=("model", "arm", "json"),
        default="model",
        help="what to print (default: model)",
    )


def run(args: argparse.Namespace) -> None:
    from netlift.experiments.drawing import Experiment

    experiment = Experiment.open(args.home, args.name)
    experiment.record(draw := experiment.draw_for_key(args.key))
    if args.format == "json":
        fields = ("experiment", "arm", "model", "propensity", "draw_id")
        show(msgspec.json.encode({name: getattr(draw, name) for name in fields}).decode())
    else:
        show(getattr(draw, args.format))
