"""Build days for a cluster, as one of its Celery workers."""

import argparse

from netlift.cli import options


def run(args: argparse.Namespace) -> int:
    from netlift.core.errors import InputError
    from netlift.core.extras import require_extra

    home = options.open_home(args)
    if not home.config.cluster.workers:
        raise InputError(f"set cluster.workers and storage.url in {home.path / 'netlift.toml'}")
    require_extra("celery", "netlift worker")

    from pipelines.cluster.worker import work

    return work(home)
