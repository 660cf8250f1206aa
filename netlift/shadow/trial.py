"""One task on one model, in a fresh copy of the working folder."""

import os
import tempfile
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from netlift.core.errors import InputError
from netlift.core.processes import CommandResult, run_command
from netlift.shadow.commands import fill
from netlift.shadow.commits import find_commit, start_at
from netlift.shadow.folders import copy_folder, plant_fault
from netlift.shadow.tasks import Task
from netlift.warehouse.home import KEY_VARIABLE

# By convention these say that a program was wrongly called, lacked something, could not be
# started or was interrupted: 2 from argument parsers, sysexits.h, and a shell's own.
_NOT_THE_MODEL = {2, *range(64, 79), 126, 127, 129, 130, 137, 143}
# For a check, 2 is a verdict: pytest and make give it for broken code.
_NO_VERDICT = {75, 126, 127}
# Hangup, interrupt, kill and terminate, sent by someone else.
_STOPPED = {-1, -2, -9, -15}


class TrialSettings(msgspec.Struct, frozen=True):
    """What is the same for every trial of a batch."""

    agent: tuple[str, ...]
    check: tuple[str, ...] | None
    time_limit: int


@dataclass(frozen=True)
class Trial:
    task: Task
    model: str
    repeat: int


@dataclass(frozen=True)
class Result:
    started_at: datetime
    answers: list[CommandResult]
    check: CommandResult | None

    @property
    def is_out_of_time(self) -> bool:
        return self.answers[-1].status is None

    @property
    def has_passed(self) -> bool:
        return (self.check or self.answers[-1]).status == 0


class UnscoredError(Exception):
    """The trial says nothing about its model."""

    def __init__(self, reason: str, raw_output: str = "") -> None:
        super().__init__(reason)
        self.raw_output = raw_output


def run_trial(trial: Trial, settings: TrialSettings, snapshot: Path, repository: Path) -> Result:
    """`snapshot` is a copy of `repository`, the user's own folder, which is only read."""
    with tempfile.TemporaryDirectory(dir=snapshot.parent, ignore_cleanup_errors=True) as made:
        workspace = _Workspace(trial, Path(made), snapshot.name)
        try:
            copy_folder(snapshot, workspace.folder)
            if trial.task.commit and (commit := find_commit(repository, trial.task.commit)):
                start_at(workspace.folder, repository, commit, trial.task.branch)
            plant_fault(trial.task.fault or {}, workspace.folder)
        except (InputError, OSError) as error:
            raise UnscoredError(f"its folder could not be prepared: {error}") from None
        started_at, answers = datetime.now(UTC), _run_agent(workspace, settings, trial.task)
        check = None
        if settings.check and answers[-1].status is not None:
            check = workspace.run(
                "the check", settings.check, answers[-1].stdout, settings.time_limit, _NO_VERDICT
            )
        return Result(started_at, answers, check)


def _run_agent(workspace: "_Workspace", settings: TrialSettings, task: Task) -> list[CommandResult]:
    answers: list[CommandResult] = []
    for message in filter(None, (task.prompt, task.correction)):
        workspace.begin_turn(message)
        seconds_left = settings.time_limit - sum(answer.seconds for answer in answers)
        answers.append(
            workspace.run("the agent", settings.agent, message, seconds_left, _NOT_THE_MODEL)
        )
        if answers[-1].status is None:
            break
    return answers


class _Workspace:
    """The copy, and beside it the files through which the task's text is passed."""

    def __init__(self, trial: Trial, root: Path, name: str) -> None:
        self.folder = root / "copy" / name
        self._prompt_file, self._task_file = root / "prompt.txt", root / "task.txt"
        self._task_file.write_text(trial.task.prompt, encoding="utf-8")
        self._trial, self._turn = trial, 0

    def begin_turn(self, message: str) -> None:
        self._turn += 1
        self._prompt_file.write_text(message, encoding="utf-8")

    def run(
        self, who: str, command: tuple[str, ...], stdin: str, limit: float, unscored: set[int]
    ) -> CommandResult:
        values = {
            "model": self._trial.model,
            "task_id": self._trial.task.task_id,
            "turn": str(self._turn),
            "folder": str(self.folder),
            "prompt_file": str(self._prompt_file),
            "task_file": str(self._task_file),
        }
        environment = {name: value for name, value in os.environ.items() if name != KEY_VARIABLE}
        environment |= {f"NETLIFT_{name.upper()}": value for name, value in values.items()}
        environment["PWD"] = str(self.folder)
        try:
            finished = run_command(fill(command, values), self.folder, stdin, environment, limit)
        except OSError as error:
            raise UnscoredError(f"{who} could not be started: {error.strerror}") from None
        if finished.status in unscored or finished.status in _STOPPED:
            raise UnscoredError(f"{who} ended with status {finished.status}", finished.stderr)
        return finished
