"""The readable name of a session's project: the last part of its working folder, masked."""

import re

import polars as pl

from netlift.intake.home_users import home_user
from netlift.intake.session_notes import with_session_note
from netlift.intake.tombstones import Tombstones
from netlift.logs.json_text import from_json, to_json
from netlift.privacy.redactor import redact_texts
from netlift.settings.privacy import PrivacySettings

# Stored among the attributes, so that part files keep their form and `netlift redact` reaches it.
# sql/session_facts.sql takes it out again.
_ATTRIBUTE = "netlift.project_name"
_SEPARATOR = re.compile(r"[/\\]+")
# Redaction would leave the surname in C:\Users\Ann Lee.
_WHOLE_HOME = re.compile(r"[/\\](?:users|home)[/\\]+[^/\\]+[/\\]*$", re.IGNORECASE)
# A worktree inside or beside its repository has a branch's name, or just a number.
_WORKTREE = r"(?:[/\\]\.claude[/\\]|[/\\]?\.)worktrees[/\\].*"
# No file system allows a longer name.
_MAX_CHARACTERS = 255


def note_project_names(raw: pl.DataFrame, settings: PrivacySettings) -> pl.DataFrame:
    """Adds its project's name to the attributes of each session's first event that has one."""
    return with_session_note(raw, _ATTRIBUTE, project_names(raw, settings))


def note_stored_project_names(events: pl.DataFrame) -> pl.DataFrame:
    """Puts `project_name` back among the attributes, in rows taken from the daily `events`."""
    names = events.select("project", "project_name").drop_nulls().unique(maintain_order=True)
    return with_session_note(events, _ATTRIBUTE, dict(names.iter_rows()))


def project_names(raw: pl.DataFrame, settings: PrivacySettings) -> dict[str, str]:
    """The name of each project that is a folder. A bare label has no part that is safe to show."""
    folders = raw["project"].drop_nulls().unique()
    folders = folders.filter(folders.str.contains(_SEPARATOR.pattern))
    if folders.is_empty():
        return {}
    # The whole path is masked first, since only its start shows that /home/ann is a person.
    roots = folders.str.replace(_WORKTREE, "")
    masked = redact_texts(roots, settings.for_column("project")).texts
    users = dict(raw.group_by("project").agg(pl.col("user_id").drop_nulls().unique()).iter_rows())
    names = {}
    for folder, root, safe in zip(folders, roots, masked, strict=True):
        name = _SEPARATOR.split(safe.rstrip("/\\"))[-1]
        if _WHOLE_HOME.search(root):
            names[folder] = "[USER]"
        elif 0 < len(name) <= _MAX_CHARACTERS:
            names[folder] = _without_logins(name, [home_user(folder), *users[folder]])
    return names


def without_forgotten_names(rows: pl.DataFrame, tombstones: Tombstones) -> pl.DataFrame:
    """Masks forgotten users where a project is named for them, in desensitized events."""
    if not tombstones.hashes:
        return rows
    attributes = rows["attributes"]
    noted = attributes.filter(attributes.str.contains(_ATTRIBUTE, literal=True)).unique()
    documents = {
        text: facts
        for text in noted
        if isinstance(facts := from_json(text), dict) and isinstance(facts.get(_ATTRIBUTE), str)
    }
    names = tombstones.mask_forgotten_names(facts[_ATTRIBUTE] for facts in documents.values())
    changes = {
        text: to_json(facts | {_ATTRIBUTE: name})
        for (text, facts), name in zip(documents.items(), names, strict=True)
        if name != facts[_ATTRIBUTE]
    }
    return rows.with_columns(attributes.replace(changes)) if changes else rows


def _without_logins(name: str, logins: list[str | None]) -> str:
    """Masks the people whom the name repeats, as in ann.github.io or /srv/work/ann."""
    for login in sorted(filter(None, logins), key=lambda login: (-len(login), login)):
        if spelled := r"[\W_]*".join(re.findall(r"[^\W_]+", login)):
            name = re.sub(rf"(?i)(?<![^\W_])(?<!\[){spelled}(?![^\W_])", "[USER]", name)
    return name
