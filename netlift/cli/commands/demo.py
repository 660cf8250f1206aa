"""Simulate logs with known effects, run the pipeline, and print estimates beside the truth.

Its data is kept apart from real data, in the folder demo of the home.
"""

import argparse

from netlift.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_count(parser, "--sessions", 3000)
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="default: 0")


def run(args: argparse.Namespace) -> int:
    from netlift.cli.demo_run import run_demo

    return run_demo(args.home, args.sessions, args.seed)
