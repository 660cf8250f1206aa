"""Start the Dagster UI and daemon on this home, on 127.0.0.1."""

import argparse

from netlift.cli import options
from netlift.cli.output import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_count(parser, "--port", 3000)


def run(args: argparse.Namespace) -> int:
    from pipelines.ui import serve

    return serve(
        options.open_home(args),
        args.port,
        on_ready=lambda url: say(f"The Dagster UI is at {url}. Press Ctrl-C to stop it."),
    )
