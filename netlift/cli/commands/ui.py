"""Start the Dagster UI and daemon on this home, on 127.0.0.1."""

import argparse

from netlift.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=options.positive_int, default=3000, help="default: 3000")


def run(args: argparse.Namespace) -> int:
    from netlift.cli.output import say
    from netlift.warehouse.home import Home
    from pipelines.ui import serve

    return serve(
        Home.open(args.home),
        args.port,
        on_ready=lambda url: say(f"The Dagster UI is at {url}. Press Ctrl-C to stop it."),
    )
