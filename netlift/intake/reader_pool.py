"""Drafts groups of files in other processes. Raw text never leaves the process that read it."""

import gc
import multiprocessing
import os
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import BrokenExecutor, Future
from pathlib import Path

from netlift.core.errors import NetliftError
from netlift.intake.file_groups import GroupInput, GroupResult, read_group
from netlift.settings.config import Config
from netlift.warehouse.damage import sanitized_errors
from netlift.warehouse.home import Home

_Results = Generator[GroupResult, None, None]

# Less is read sooner than a process starts.
_WORTH_A_PROCESS_BYTES = 64 * 2**20


def read_groups(home: Home, works: Iterable[GroupInput], size: int) -> _Results:
    """The drafts, in order. `size` is that of all the files."""
    # A daemonic process may start no other.
    if size < _WORTH_A_PROCESS_BYTES or multiprocessing.current_process().daemon:
        return (read_group(home, work) for work in works)
    return _read_in_processes(home, works)


def _read_in_processes(home: Home, works: Iterable[GroupInput]) -> _Results:
    import loky

    # Else the processes that loky starts would import from the working folder.
    os.environ["PYTHONSAFEPATH"] = "1"
    # It replaces a reader that has grown, which does no harm.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
    cores = loky.cpu_count()
    readers = min(home.config.pipeline.readers, cores)
    pool = loky.ProcessPoolExecutor(
        readers,
        initializer=_follow_parent,
        initargs=(os.getpid(), gc.get_threshold()),
        env={"POLARS_MAX_THREADS": str(cores // readers)},
    )
    started: deque[Future[GroupResult]] = deque()
    try:
        for work in works:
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


def _read_in_worker(path: Path, config: Config, work: GroupInput) -> GroupResult:
    with sanitized_errors():
        return read_group(Home.under(path, config), work)


def _follow_parent(parent_id: int, gc_threshold: tuple[int, int, int]) -> None:
    """The parent answers Ctrl-C for all; if it is killed, its readers end too."""

    def watch() -> None:
        while os.getppid() == parent_id:
            time.sleep(0.5)
        os._exit(1)

    gc.set_threshold(*gc_threshold)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # On Windows the parent may be a launcher that stands between the two.
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
