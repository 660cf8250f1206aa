"""Build days for a cluster, as one of its Celery workers."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has only --home."""


def run(args: argparse.Namespace) -> int:
    from netlift.core.errors import InputError
    from netlift.core.extras import require_extra
    from netlift.warehouse.home import Home

    home = Home.open(args.home)
    if not home.config.cluster.workers:
        raise InputError(f"set cluster.workers and storage.url in {home.path / 'netlift.toml'}")
    require_extra("celery", "netlift worker")

    from pipelines.cluster.worker import work

    return work(home)
