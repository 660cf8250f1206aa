"""Take in live events: OTLP over HTTP, and a RabbitMQ queue.

Batches are desensitized, then stored. The Dagster daemon, or netlift run, builds from them.
"""

import argparse

from netlift.cli import options
from netlift.cli.output import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--host", default="127.0.0.1", help="any but loopback needs $NETLIFT_COLLECT_TOKEN"
    )
    parser.add_argument("--port", type=int, default=4318, help="default: 4318; 0 for any free one")
    parser.add_argument(
        "--queue", metavar="NAME", help="a queue of native events, at $NETLIFT_AMQP_URL"
    )
    parser.add_argument("--user", metavar="NAME", help="whose events these are, if they do not say")
    parser.add_argument(
        "--namespace", metavar="NAME", help="share session ids with the sources of this namespace"
    )


def run(args: argparse.Namespace) -> None:
    from netlift.core.extras import require_extra

    require_extra("collect", "netlift collect")

    from netlift.collect.inbox_writer import collector_owner
    from netlift.collect.service import collect

    home = options.open_home(args)
    owner = collector_owner(home, args.user, args.namespace)
    collect(home, (args.host, args.port), args.queue, owner, say)
