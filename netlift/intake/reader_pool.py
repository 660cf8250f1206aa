"""Shares groups of files among processes. Raw text never leaves the process that read it."""

import gc
import multiprocessing
import os
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import cast

from netlift.core.errors import NetliftError
from netlift.intake.file_groups import GroupInput, GroupResult, read_group
from netlift.settings.config import Config
from netlift.warehouse.damage import sanitized_errors
from netlift.warehouse.home import Home

# Starting a process costs about a CPU second, so at least this much work must be left.
_MIN_SECONDS_FOR_POOL = 10.0
# The pace of less work than this says little.
_TRIAL_SECONDS = 2.0


def read_groups(home: Home, inputs: Iterable[GroupInput], size: int) -> Generator[GroupResult]:
    """The result of each group, in order. `size` is the bytes of all the files."""
    with ExitStack() as cleanup:
        try:
            yield from _Readers(home, iter(inputs), size, cleanup).results()
        except BrokenExecutor:
            raise NetliftError(
                "a process that was reading logs died, perhaps for lack of memory. What was stored "
                "is kept. Run again, with a lower pipeline.readers if need be."
            ) from None


class _Readers:
    """This process reads, and others join it once its pace shows that the work will be long."""

    def __init__(
        self, home: Home, inputs: Iterator[GroupInput], size: int, cleanup: ExitStack
    ) -> None:
        self._home, self._inputs, self._size, self._cleanup = home, inputs, size, cleanup
        self._pool: Executor | None = None
        self._started: deque[Future[GroupResult]] = deque()
        self._submitted: list[Future[GroupResult]] = []
        self._bytes_read = 0
        self._seconds = self._clock = 0.0
        self._is_long = False

    def results(self) -> Iterator[GroupResult]:
        for work in self._inputs:
            own: Future[GroupResult] = Future()
            self._started.append(own)
            self._clock = time.process_time()
            own.set_result(read_group(self._home, work, self._on_progress))
            self._on_progress(0)
            while self._started and self._started[0].done():
                yield self._started.popleft().result()
        while self._started:
            yield self._started.popleft().result()

    def _on_progress(self, bytes_read: int) -> None:
        now = time.process_time()
        self._seconds, self._clock = self._seconds + now - self._clock, now
        self._bytes_read += bytes_read
        left = self._seconds * (self._size - self._bytes_read) / max(self._bytes_read, 1)
        self._is_long |= self._seconds >= _TRIAL_SECONDS and left >= _MIN_SECONDS_FOR_POOL
        if self._is_long:
            self._share_work()

    def _share_work(self) -> None:
        # One group waits for each worker, which may finish while this process is busy.
        self._submitted = [future for future in self._submitted if not future.done()]
        for work in islice(self._inputs, 2 * self._workers - len(self._submitted)):
            self._pool = self._pool or self._cleanup.enter_context(_pool(self._workers))
            future = self._pool.submit(_read_in_worker, self._home.path, self._home.config, work)
            self._submitted.append(future)
            self._started.append(future)

    @cached_property
    def _workers(self) -> int:
        # A daemonic process may start no other.
        if multiprocessing.current_process().daemon:
            return 0
        return min(self._home.config.pipeline.readers, _cores()) - 1


def _cores() -> int:
    import loky

    return int(loky.cpu_count())


@contextmanager
def _pool(workers: int) -> Iterator[Executor]:
    import loky

    with _pool_settings():
        pool = loky.ProcessPoolExecutor(
            workers,
            initializer=_init_worker,
            initargs=(os.getpid(), gc.get_threshold()),
            env={"POLARS_MAX_THREADS": str(_cores() // (workers + 1))},
        )
        try:
            yield pool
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
