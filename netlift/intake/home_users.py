"""The user that a working folder names, for sessions that have no other."""

import re

import polars as pl

from netlift.core.accounts import is_shared_account
from netlift.intake.session_notes import with_session_note
from netlift.privacy.hashing import keyed_hash

# Stored among the attributes, since a `user_id` would outrank --user, tell sessions of one name
# apart and change the keys of tombstones. sql/session_facts.sql takes it out again.
_ATTRIBUTE = "netlift.home_user"
_HOME = re.compile(
    r"(?:file://)?(?:/?[a-z]:|(?:/mnt|/cygdrive)?/[a-z]|//\?/[a-z]:|//wsl[^/]*/[^/]+"
    r"|/(?:var|usr|export|data|nfs|mnt|System/Volumes/Data))?"
    r"/+(?:users|home)/+(\w[\w.@ '-]*)(?:/|$)",
    re.IGNORECASE,
)


def home_user(folder: str) -> str | None:
    """The person in whose home a folder lies, on Linux, macOS or Windows."""
    found = _HOME.match(folder.replace("\\", "/"))
    return found[1] if found and not is_shared_account(found[1]) else None


def fill_home_users(events: pl.DataFrame) -> pl.DataFrame:
    """Gives raw events that have no user the one that their project names."""
    if not (users := _users_by_project(events)):
        return events
    named = pl.col("project").replace_strict(users, default=None)
    return events.with_columns(pl.col("user_id").fill_null(named))


def note_home_users(raw: pl.DataFrame, key: bytes) -> pl.DataFrame:
    """Adds the hash of its home's user to the attributes of each session's first event there."""
    users = {project: keyed_hash(key, "user", u) for project, u in _users_by_project(raw).items()}
    return with_session_note(raw, _ATTRIBUTE, users)


def noted_home_user() -> pl.Expr:
    """The hash that `note_home_users` left on a row's session, in the row's file."""
    noted = pl.col("attributes").str.extract(rf'"{re.escape(_ATTRIBUTE)}":\s*"(\w+)"')
    return noted.drop_nulls().first().over("file_id", "session_id")


def _users_by_project(events: pl.DataFrame) -> dict[str, str]:
    projects = events["project"].drop_nulls().unique()
    return {project: user for project in projects if (user := home_user(project))}
