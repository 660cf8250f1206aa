"""Keyed hashes of what was forgotten, which keep it from being stored again."""

import re
from collections.abc import Callable, Iterable
from functools import cache, partial
from itertools import groupby

import msgspec
import polars as pl

from netlift.intake.home_users import home_user, noted_home_user
from netlift.intake.tables import UUID_PATTERN
from netlift.intake.user_names import bare_name, possible_names, usual_cases
from netlift.privacy.hashing import keyed_hash
from netlift.warehouse.home import Home

_TOMBSTONES_KEY = "warehouse/tombstones.json"
_ANY_USER = "*"
_MASK = "[FORGOTTEN]"
_NOBODY = pl.lit(None, pl.String)

# As in sql/logged_sessions.sql, a file's first statement of a session's user counts.
_USER = pl.coalesce(
    pl.col("user_id").drop_nulls().first().over("file_id", "session_id"), "source_user_id"
)


class Tombstones:
    """The tombstones of a home. Its methods take rows of desensitized_events."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._stored = frozenset(home.read_record(_TOMBSTONES_KEY, list[str]) or ())
        self.hashes = set(self._stored)

    @property
    def added(self) -> set[str]:
        return self.hashes - self._stored

    def save(self) -> None:
        self._home.write_record(_TOMBSTONES_KEY, sorted(self.hashes))

    def add_user_tombstone(self, user_id: str) -> None:
        self.hashes.add(self._hash("user", user_id))

    def is_user_forgotten(self, user_id: str) -> bool:
        return self._has("user", user_id)

    def add_name_tombstones(self, name: str) -> None:
        """Forget a name in any letter case, and where a path holds it or its mailbox's name."""
        for spelling in usual_cases(name):
            self.add_user_tombstone(keyed_hash(self._home.key, "user", spelling))
        self.hashes.add(self._hash("folded user", name.casefold()))
        in_paths = filter(None, map(bare_name, (name, name.partition("@")[0])))
        self.hashes.update(self._hash("bare name", bare) for bare in in_paths)

    def add_other_cases(self, raw: pl.DataFrame) -> None:
        """Forget the users of these raw events whose names are forgotten in another letter case."""
        if not self.hashes:
            return
        folders = raw["project"].drop_nulls().unique()
        for name in filter(None, {*raw["user_id"].unique(), *map(home_user, folders)}):
            if self._has("folded user", name.casefold()):
                self.add_user_tombstone(keyed_hash(self._home.key, "user", name))

    def add_session_tombstones(self, rows: pl.DataFrame) -> None:
        """Forget all that is logged under these rows' sessions, earlier or later."""
        for scope, session_id, user_id in rows.select(_session_key()).unique().iter_rows():
            # An unrelated session of another user may have the same id in the same namespace.
            users = (user_id, None) if user_id and scope else (_ANY_USER,)
            self.hashes.update(self._hash("session", scope, session_id, user) for user in users)
            self.hashes.add(self._hash("id", session_id))

    def add_event_tombstones(self, rows: pl.DataFrame) -> None:
        """Forget every copy of these rows, also in a fork or in a file that was moved."""
        # A copy may lack the event that names the user.
        for copies in (rows, rows.with_columns(user_id=_NOBODY, source_user_id=_NOBODY)):
            self.hashes.update(
                self._hash("event", *row) for row in copies.select(_event_key()).iter_rows()
            )

    def drop_forgotten(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Drop forgotten rows. Adds tombstones for moved sessions and forgotten users' new ones."""
        if not self.hashes:
            return rows
        is_user = partial(self._has, "user")
        is_copy = self._matching(rows.select(_event_key()), partial(self._has, "event"))
        is_theirs = self._matching(rows.select(_USER.fill_null(noted_home_user())), is_user)
        is_moved = is_copy & ~rows["is_portable"]
        self.add_session_tombstones(rows.with_columns(_USER).filter(is_theirs | is_moved))
        is_forgotten = (
            is_copy
            | self._matching(rows.select("user_id"), is_user)
            | self._matching(rows.select(_session_key()), self._is_session)
        )
        return rows.filter(~is_forgotten)

    def mask_forgotten_names(self, paths: Iterable[str]) -> list[str]:
        """The paths with [FORGOTTEN] in place of the names of forgotten sessions and users."""
        if not self.hashes:
            return list(paths)
        is_user = cache(self._is_user_name)

        @cache
        def masked(name: str) -> str:
            for whole in (UUID_PATTERN, r".+", r"[^.]+"):
                name = re.sub(whole, mask_whole, name)
            return _without_users(name, is_user)

        def mask_whole(match: re.Match[str]) -> str:
            return _MASK if self._has("id", match[0]) or self._has_user(match[0]) else match[0]

        return [re.sub(r"[^/\\]+", lambda match: masked(match[0]), path) for path in paths]

    def _has_user(self, name: str) -> bool:
        return self._has("user", keyed_hash(self._home.key, "user", name))

    def _is_user_name(self, words: str) -> bool:
        # A user who was forgotten by their hash is known only in their exact spelling.
        return self._has("bare name", bare_name(words)) or self._has_user(words)

    def _is_session(self, scope: str | None, session_id: str, user_id: str | None) -> bool:
        return any(self._has("session", scope, session_id, user) for user in (user_id, _ANY_USER))

    @staticmethod
    def _matching(keys: pl.DataFrame, is_forgotten: Callable[..., bool]) -> pl.Series:
        forgotten = {key for key in keys.unique().iter_rows() if is_forgotten(*key)}
        return pl.Series([key in forgotten for key in keys.iter_rows()], dtype=pl.Boolean)

    def _has(self, *parts: object) -> bool:
        return self._hash(*parts) in self.hashes

    def _hash(self, *parts: object) -> str:
        return keyed_hash(self._home.key, "tombstone", msgspec.json.encode(parts).decode())


def _without_users(name: str, is_user: Callable[[str], bool]) -> str:
    found = (range(start, end) for start, end in possible_names(name) if is_user(name[start:end]))
    hidden = set[int]().union(*found)
    runs = groupby(enumerate(name), lambda letter: letter[0] in hidden)
    return "".join(_MASK if is_hidden else "".join(c for _, c in run) for is_hidden, run in runs)


def _session_key() -> list[pl.Expr]:
    scope = pl.when(~pl.col("has_unique_id")).then("namespace")
    return [scope, pl.col("session_id"), _USER]


def _event_key() -> list[pl.Expr]:
    """The parts of an event's tombstone: its id, and its content if the id is not portable."""
    whose = pl.coalesce(_USER, pl.when(pl.col("timestamp").is_null()).then("namespace"))
    time, text = pl.col("timestamp").dt.epoch(), pl.col("text").str.head(200)
    content = pl.col("session_id"), whose, time, text
    return [pl.col("event_id"), *(pl.when(~pl.col("is_portable")).then(part) for part in content)]
