"""Draws an arm, records the draw, and becomes the arm's command."""

import getpass
import os
import shutil
import signal
import socket
import subprocess
import sys
import uuid
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from netlift.core.accounts import is_shared_account
from netlift.core.errors import InputError
from netlift.core.telemetry import environment_as_given
from netlift.experiments.agents import harness_of
from netlift.experiments.drawing import Experiment
from netlift.settings.experiments import SESSION_ID

SESSION_VARIABLE = "NETLIFT_SESSION_ID"
USER_VARIABLE = "NETLIFT_USER"


def launch(experiment: Experiment, arguments: Sequence[str], arm: str | None = None) -> int:
    """Runs a drawn arm, or else the one named. It returns only on Windows, with the status."""
    settings, is_drawn = experiment.settings, arm is None
    if arm is not None and arm not in settings.arms:
        raise InputError(f"there is no arm {arm!r}. Choose from {', '.join(settings.arms)}.")
    # Every arm must be able to start, or the draws that survive would not be random.
    programs = {name: _program(experiment, name) for name in ([arm] if arm else settings.arms)}
    now, person, session_id = datetime.now().astimezone(), _person(), str(uuid.uuid4())
    key = session_id if settings.unit == "session" else person.casefold()
    arm = arm or experiment.choose_arm(key, now)
    chosen, folder = settings.arms[arm], _working_folder()
    experiment.record(
        experiment.describe(
            session_id,
            arm,
            now,
            kind="launch" if is_drawn else "named",
            session_id=session_id,
            passes_id=is_drawn and chosen.takes_session_id,
            all_pass_ids=all(each.takes_session_id for each in settings.arms.values()),
            user=person,
            folder=folder,
            harness=harness_of(chosen.command),
        )
    )
    environment = environment_as_given()
    environment.pop(SESSION_VARIABLE, None)
    if is_drawn:
        environment[SESSION_VARIABLE] = session_id
    words = chosen.command if is_drawn else _without_session_option(chosen.command)
    command = [*(word.replace(SESSION_ID, session_id) for word in words), *arguments]
    try:
        return _become(programs[arm], command, environment)
    except OSError as error:
        raise InputError(f"cannot start {programs[arm]}: {error.strerror}") from None


def _program(experiment: Experiment, arm: str) -> str:
    key = f"experiments.{experiment.name}.arms.{arm}.command"
    if not (command := experiment.settings.arms[arm].command):
        raise InputError(f"{key} is missing, and netlift launch needs one for each arm")
    name = command[0]
    if found := shutil.which(os.path.expanduser(name)):  # noqa: PTH111
        return found
    advice = " Give the program and each argument as items of their own." if " " in name else ""
    raise InputError(f"{key}: {name!r} is no program on the PATH, or cannot be run.{advice}")


def _person() -> str:
    if name := os.environ.get(USER_VARIABLE, "").strip():
        return _as_text(name)
    try:
        login = getpass.getuser()
    except (KeyError, OSError):  # A container may run under a number that has no name.
        login = "user"
    return _as_text(f"{login}@{socket.gethostname()}" if is_shared_account(login) else login)


def _working_folder() -> str:
    try:
        return _as_text(str(Path.cwd()))
    except FileNotFoundError:
        raise InputError("the working folder no longer exists") from None


def _as_text(name: str) -> str:
    """With bytes that are not UTF-8 replaced, as the agents' logs have them."""
    return os.fsencode(name).decode(errors="replace")


def _without_session_option(command: Sequence[str]) -> list[str]:
    """Agents refuse a new session's id beside an option that resumes another."""
    kept: list[str] = []
    for word in command:
        if word == SESSION_ID and kept and kept[-1].startswith("-") and "=" not in kept[-1]:
            kept.pop()
        elif not (word.startswith("-") and word.endswith(f"={SESSION_ID}")):
            kept.append(word)
    return kept


def _become(program: str, command: list[str], environment: dict[str, str]) -> int:
    if sys.platform == "win32":
        # Windows cannot replace a process. The console gives the agent its own Ctrl-C.
        signal.signal(signal.SIGINT, lambda *_: None)
        return subprocess.call([program, *command[1:]], env=environment)
    # Python ignores these, and the agent would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    return os.execve(program, command, environment)
