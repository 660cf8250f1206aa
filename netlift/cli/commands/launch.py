"""Start your agent on an arm that chance picks, and record the draw.

What follows -- is added to the arm's command. The arm is not printed.
"""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [--home DIR] [--arm ARM] NAME [-- ARGS ...]"
    parser.add_argument("name", metavar="NAME", help="an experiment of netlift.toml")
    parser.add_argument(
        "--arm", help="run this arm with no draw, to resume a session or for a subcommand"
    )


def run(args: argparse.Namespace) -> int:
    from netlift.experiments.drawing import Experiment
    from netlift.experiments.launch import launch

    return launch(Experiment.open(args.home, args.name), args.passed_on, args.arm)
