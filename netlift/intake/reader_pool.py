"""Reads groups of files in other processes. Raw text never leaves the process that read it."""

import gc
import multiprocessing
import os
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import cast

from netlift.core.errors import NetliftError
from netlift.intake.file_groups import GroupInput, GroupResult, read_group
from netlift.settings.config import Config
from netlift.warehouse.damage import sanitized_errors
from netlift.warehouse.home import Home

# Reading less takes no longer than starting a process.
_MIN_BYTES_FOR_POOL = 64 * 2**20


def read_groups(home: Home, inputs: Iterable[GroupInput], size: int) -> Generator[GroupResult]:
    """The result of each group, in order. `size` is the bytes of all the files."""
    # A daemonic process may start no other.
    if size < _MIN_BYTES_FOR_POOL or multiprocessing.current_process().daemon:
        return (read_group(home, work) for work in inputs)
    return _read_in_processes(home, inputs)


def _read_in_processes(home: Home, inputs: Iterable[GroupInput]) -> Generator[GroupResult]:
    import loky

    cores = loky.cpu_count()
    readers = min(home.config.pipeline.readers, cores)
    started: deque[Future[GroupResult]] = deque()
    with _pool_settings():
        pool = loky.ProcessPoolExecutor(
            readers,
            initializer=_init_worker,
            initargs=(os.getpid(), gc.get_threshold()),
            env={"POLARS_MAX_THREADS": str(cores // readers)},
        )
        try:
            for work in inputs:
                started.append(pool.submit(_read_in_worker, home.path, home.config, work))
                if len(started) > 2 * readers:
                    yield started.popleft().result()
            while started:
                yield started.popleft().result()
        except BrokenExecutor:
            raise NetliftError(
                "a process that was reading logs died, perhaps for lack of memory. What was stored "
                "is kept. Run again, with a lower pipeline.readers if need be."
            ) from None
        finally:
            pool.shutdown(kill_workers=True)


@contextmanager
def _pool_settings() -> Iterator[None]:
    """Change the environment and the warning filters for loky, and restore them afterwards."""
    with ExitStack() as undo:
        # loky replaces a worker that has grown, which does no harm.
        warnings.filterwarnings("ignore", "A worker (stopped|was restarted) while some jobs")
        undo.callback(cast(list[object], warnings.filters).remove, warnings.filters[0])
        # Else loky's workers and resource trackers would import from the working folder.
        if not os.environ.get("PYTHONSAFEPATH"):
            os.environ["PYTHONSAFEPATH"] = "1"
            undo.callback(os.environ.pop, "PYTHONSAFEPATH")
        yield


def _read_in_worker(path: Path, config: Config, work: GroupInput) -> GroupResult:
    with sanitized_errors():
        return read_group(Home.under(path, config), work)


def _init_worker(parent_id: int, gc_threshold: tuple[int, int, int]) -> None:
    """Leave Ctrl-C to the parent, and exit when the parent is gone."""

    def watch() -> None:
        while os.getppid() == parent_id:
            time.sleep(0.5)
        os._exit(1)

    gc.set_threshold(*gc_threshold)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # On Windows the parent may be a launcher that stands between the two.
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
