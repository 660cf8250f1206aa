"""Runs the trials of a batch that have no result yet."""

import signal
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from netlift.shadow.batch import Batch
from netlift.shadow.folders import copy_folder
from netlift.shadow.log import safe_text
from netlift.shadow.trial import Trial, TrialSettings, UnscoredError, run_trial


@contextmanager
def snapshot_of(folder: Path) -> Iterator[Path]:
    """A temporary copy, so that edits made while the batch runs reach no trial."""
    with tempfile.TemporaryDirectory(prefix="netlift-shadow-", ignore_cleanup_errors=True) as made:
        snapshot = Path(made).resolve() / (folder.name or "root")
        copy_folder(folder, snapshot)
        yield snapshot


@contextmanager
def interrupt_on_termination() -> Iterator[None]:
    """Turns SIGTERM and SIGHUP into KeyboardInterrupt, so that the agent is ended too."""
    # One that is ignored, as under nohup, stays ignored.
    signals = (each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP"))
    fatal = [each for each in signals if signal.getsignal(each) == signal.SIG_DFL]
    for each in fatal:
        signal.signal(each, signal.default_int_handler)
    try:
        yield
    finally:
        for each in fatal:
            signal.signal(each, signal.SIG_DFL)


def run_trials(
    batch: Batch,
    trials: Sequence[Trial],
    settings: TrialSettings,
    snapshot: Path,
    repository: Path,
    tell: Callable[[str], None],
) -> None:
    always_errs: dict[str, bool] = defaultdict(lambda: True)
    for number, trial in enumerate(trials, 1):
        if batch.is_done(trial):
            continue
        heading = f"[{number}/{len(trials)}] {trial.task.task_id} on {trial.model}"
        try:
            result = run_trial(trial, settings, snapshot, repository)
        except UnscoredError as error:
            output = safe_text(error.raw_output, batch.home.config.privacy).strip()
            last_line = output.rpartition("\n")[2][:200]
            tell(f"{heading}: not scored, as {error}. {last_line}".strip())
            continue
        batch.record(trial, result)
        seconds = sum(answer.seconds for answer in result.answers)
        verdict = f"{'passed' if result.has_passed else 'failed'} in {seconds:.1f} s"
        tell(f"{heading}: {'failed, out of time' if result.is_out_of_time else verdict}")
        always_errs[trial.model] &= bool(result.answers[-1].status)
    for model in filter(always_errs.get, always_errs):
        tell(
            f"The agent exited with an error on every run of {model}. If that is no fault of the "
            f"model's, such as a missing key, delete {batch.home.path} and begin again."
        )
