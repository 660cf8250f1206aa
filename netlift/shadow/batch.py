"""A named batch of trials, with a home of its own, which can be stopped and taken up again."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import msgspec
import tomli_w

from netlift.core.errors import InputError
from netlift.core.fingerprints import digest
from netlift.core.model_names import canonical_model
from netlift.settings.config import CONFIG_FILE
from netlift.shadow.log import native_log
from netlift.shadow.tasks import Task
from netlift.shadow.trial import Result, Trial, TrialSettings
from netlift.warehouse.home import Home

_RECORD_KEY = "batch.json"
_LOGS = "logs"
# Not where alerts go, nor how production's logs are mapped, sampled or stored.
_SHARED_SECTIONS = ("privacy", "intent", "estimation", "models")


class _Record(msgspec.Struct):
    """What a batch began with, as digests, since a command may hold a key."""

    rules: str
    folder: str
    tasks: dict[str, str]


@dataclass(frozen=True)
class Batch:
    home: Home

    @classmethod
    def open(cls, production: Home, name: str) -> Self:
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise InputError(f"{name!r} cannot name a folder; give the batch a plain --name")
        production.create()
        path, settings = production.path / "shadow" / name, production.path / CONFIG_FILE
        document = tomllib.loads(settings.read_text("utf-8-sig")) if settings.exists() else {}
        shared = {key: document[key] for key in _SHARED_SECTIONS if key in document}
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        (path / CONFIG_FILE).write_text(tomli_w.dumps(shared), encoding="utf-8")
        return cls(Home.open(path))

    @property
    def logs(self) -> Path:
        return self.home.path / _LOGS

    def check_unchanged(self, settings: TrialSettings, tasks: Sequence[Task], folder: str) -> bool:
        """Refuses changed settings or tasks. Returns whether the folder is unchanged too."""
        now = _Record(digest(settings), folder, {task.task_id: digest(task) for task in tasks})
        was = (self.home.read_record(_RECORD_KEY, _Record) if self.logs.exists() else None) or now
        changed = [key for key, task in now.tasks.items() if was.tasks.get(key, task) != task]
        if changed or was.rules != now.rules:
            what = f"task {changed[0]}" if changed else "a command or the time limit"
            raise InputError(
                f"{what} has changed since this batch began, so its runs could not be compared. "
                f"Give another --name, or delete {self.home.path}."
            )
        self.home.write_record(_RECORD_KEY, _Record(was.rules, was.folder, was.tasks | now.tasks))
        return was.folder == folder

    def trials(self, tasks: Sequence[Task], models: Sequence[str], repeats: int) -> list[Trial]:
        """All trials, task by task so that a stopped batch is paired, rotating the models."""
        names = [canonical_model(model, self.home.config.models) for model in models]
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(
                f"two of the models would be ranked as one, {twice[0]!r}. To keep them apart, "
                f"give each its own entry under [models] in {CONFIG_FILE}."
            )
        return [
            Trial(task, models[(number + repeat + place) % len(models)], repeat)
            for repeat in range(repeats)
            for number, task in enumerate(tasks)
            for place in range(len(models))
        ]

    def is_done(self, trial: Trial) -> bool:
        return self.home.store.path(_log_key(trial)).exists()

    def record(self, trial: Trial, result: Result) -> None:
        log = native_log(_session_id(trial), trial, result, self.home.config.privacy)
        self.home.store.write(_log_key(trial), log)


def _session_id(trial: Trial) -> str:
    return f"shadow-{digest(trial.task.task_id, trial.model, trial.repeat)}"


def _log_key(trial: Trial) -> str:
    return f"{_LOGS}/{_session_id(trial)}.jsonl"
