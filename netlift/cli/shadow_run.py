"""A shadow batch: its trials, then its logs through the real pipeline, then its leaderboard."""

from collections.abc import Sequence
from pathlib import Path

from netlift.cli.building import build_stale, exit_status, ingest_sources, run_lock
from netlift.cli.leaderboard_view import show_leaderboard
from netlift.cli.output import say, show
from netlift.core.formatting import count_of
from netlift.queries.leaderboard import leaderboard
from netlift.queries.segments import stored_segments
from netlift.shadow.batch import Batch
from netlift.shadow.commits import find_commit
from netlift.shadow.folders import folder_digest
from netlift.shadow.running import interrupt_on_termination, run_trials, snapshot_of
from netlift.shadow.trial import Trial, TrialSettings


def run_batch(batch: Batch, trials: Sequence[Trial], settings: TrialSettings, folder: Path) -> int:
    home = batch.home
    with run_lock(home):
        _run_missing(batch, trials, settings, folder)
        if unscored := sum(not batch.is_done(trial) for trial in trials):
            say(f"Not scored: {count_of(unscored, 'run')}. The same command tries them again.")
        if not batch.logs.exists():
            return 1
        ingest_sources(home, [str(batch.logs)])
        build_stale(home)
        if status := exit_status(home):
            return status
    show_leaderboard(leaderboard(stored_segments(home), "task_success"), home.config)
    show(f"\nTo look further, give any command --home {home.path}")
    return 1 if unscored else 0


def _run_missing(
    batch: Batch, trials: Sequence[Trial], settings: TrialSettings, folder: Path
) -> None:
    done = sum(map(batch.is_done, trials))
    with interrupt_on_termination(), snapshot_of(folder) as snapshot:
        is_same = batch.check_unchanged(
            settings, [trial.task for trial in trials], folder_digest(snapshot)
        )
        if done:
            say(f"Resuming: {done:,} of {count_of(len(trials), 'run')} are done.")
        if not is_same and done < len(trials):
            say(f"{folder} has changed since this batch began, so its runs may not be alike.")
        if settings.check is None:
            say("With no --check, a run passes if the agent exits 0.")
        begun = {trial.task.task_id: trial.task.commit for trial in trials if trial.task.commit}
        if lacking := sum(not find_commit(folder, commit) for commit in begun.values()):
            say(
                f"{folder} lacks the commit of {count_of(lacking, 'task')}, so those start from "
                "the folder as it is now."
            )
        run_trials(batch, trials, settings, snapshot, folder, say)
