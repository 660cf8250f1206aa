"""The netlift command, killed at the worst moment if the file $FUSE exists.

A worker dies with a day half built. A collector dies between storing a batch and acknowledging it.
"""

import os
import signal
import sys
from pathlib import Path

from pika.adapters.blocking_connection import BlockingChannel

from netlift.cli.main import main
from netlift.warehouse.s3 import S3Store


def die_before(owner, method, is_the_moment):
    original = getattr(owner, method)

    def guarded(self, *arguments, **options):
        if is_the_moment(*arguments):
            try:
                # Only one process can remove it.
                Path(os.environ["FUSE"]).unlink()
                os.kill(os.getpid(), signal.SIGKILL)
            except FileNotFoundError:
                pass
        return original(self, *arguments, **options)

    setattr(owner, method, guarded)


if __name__ == "__main__":
    die_before(S3Store, "publish", lambda _staged, key: key.startswith("warehouse/tasks/"))
    die_before(BlockingChannel, "basic_ack", lambda _tag: True)
    sys.exit(main())
