"""Finds the commit that a task began on, and sets a copy of the working folder back to it."""

import os
import shutil
import subprocess
from datetime import datetime
from pathlib import Path

from netlift.core.errors import InputError

# The commits of history that a copy gets. It gets none from after the task, which hold its answer.
_DEPTH = 100


def is_repository(folder: Path) -> bool:
    return (folder / ".git").exists()


def commit_at(repository: Path, branch: str, time: datetime) -> str | None:
    """The branch's last commit before that time; None if the repository lacks the branch."""
    for name in (f"refs/heads/{branch}", f"refs/remotes/origin/{branch}"):
        found = _git(repository, "rev-list", "-1", "--first-parent", f"--before={time}", name, "--")
        if found.returncode == 0 and found.stdout:
            return found.stdout.strip()
    return None


def find_commit(repository: Path, commit: str) -> str | None:
    """The commit's full name; None if the folder does not hold it."""
    if not is_repository(repository):
        return None
    return (
        _git(repository, "rev-parse", "-q", "--verify", f"{commit}^{{commit}}").stdout.strip()
        or None
    )


def start_at(copy: Path, repository: Path, commit: str, branch: str | None) -> None:
    """Makes the copy a new repository at that commit. Files that it ignores there are kept."""
    # A worktree's or a submodule's .git is a file that leads to the user's own repository.
    for link in [path for path in copy.rglob(".git") if path.is_symlink() or path.is_file()]:
        link.unlink()
    if is_repository(copy):
        shutil.rmtree(copy / ".git")
    is_named = branch and _git(copy, "check-ref-format", "--branch", branch).returncode == 0
    for step in (
        ("init", "-q"),
        ("fetch", "-q", "--no-tags", f"--depth={_DEPTH}", str(repository), commit),
        ("checkout", "-q", "-f", *(("-B", str(branch)) if is_named else ("--detach",)), commit),
        ("clean", "-q", "-f", "-d"),
    ):
        if (done := _git(copy, *step)).returncode:
            raise InputError(f"git {step[0]} failed: {done.stderr.strip()}")


def _git(folder: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    # Inside a hook, variables such as GIT_DIR would lead to another repository.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")}
    try:
        return subprocess.run(
            ["git", *arguments],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
    except FileNotFoundError:
        raise InputError("a task's commit needs git, which is not on the PATH") from None
