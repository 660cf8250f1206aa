"""A task set: JSON Lines of requests. Nothing in one is ever run as a command."""

from collections import Counter
from pathlib import Path, PurePath
from typing import Annotated

import msgspec

from netlift.core.errors import InputError
from netlift.core.user_files import read_text

_Words = Annotated[str, msgspec.Meta(pattern=r"\S")]
_Id = Annotated[str, msgspec.Meta(pattern=r"^\w[\w./:-]*\Z", max_length=200)]
_Commit = Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{7,64}\Z")]


class Task(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    task_id: _Id
    prompt: _Words
    task_type: str | None = None
    difficulty: str | None = None
    # Said to the agent after its first answer.
    correction: _Words | None = None
    # The text that each file of the working folder is given before the start; None deletes it.
    fault: dict[str, str | None] | None = None
    # Where in the repository the task began.
    commit: _Commit | None = None
    branch: str | None = None

    def __post_init__(self) -> None:
        for path in map(PurePath, self.fault or ()):
            if path.anchor or not path.parts or ".." in path.parts:
                raise ValueError("a fault's path must lie within the working folder")


def read_tasks(path: Path) -> list[Task]:
    tasks = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            tasks += [msgspec.json.decode(line, type=Task)] if line.strip() else []
        except msgspec.DecodeError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    if not tasks:
        raise InputError(f"{path} holds no task. Draw some with: netlift shadow export")
    [(task_id, uses)] = Counter(task.task_id for task in tasks).most_common(1)
    if uses > 1:
        raise InputError(f"{path}: {uses} tasks have the task_id {task_id!r}")
    return tasks
