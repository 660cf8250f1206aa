"""Keyed hashes of what was forgotten, which keep it from being stored again."""

import re
from collections.abc import Callable
from functools import partial

import msgspec
import polars as pl

from netlift.intake.home_users import noted_home_user
from netlift.intake.tables import UUID_PATTERN
from netlift.privacy.hashing import keyed_hash
from netlift.warehouse.home import Home

_TOMBSTONES_KEY = "warehouse/tombstones.json"
_ANY_USER = "*"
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

    def mask_forgotten_names(self, path: str) -> str:
        """The path with [FORGOTTEN] in place of the names of forgotten sessions and users."""
        if self.hashes:
            for name in (UUID_PATTERN, r"[^/\\]+", r"[^/\\.]+"):
                path = re.sub(name, self._mask_name, path)
        return path

    def _mask_name(self, match: re.Match[str]) -> str:
        name = match[0]
        is_user = self._has("user", keyed_hash(self._home.key, "user", name))
        return "[FORGOTTEN]" if is_user or self._has("id", name) else name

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


def _session_key() -> list[pl.Expr]:
    scope = pl.when(~pl.col("has_unique_id")).then("namespace")
    return [scope, pl.col("session_id"), _USER]


def _event_key() -> list[pl.Expr]:
    """The parts of an event's tombstone: its id, and its content if the id is not portable."""
    whose = pl.coalesce(_USER, pl.when(pl.col("timestamp").is_null()).then("namespace"))
    time, text = pl.col("timestamp").dt.epoch(), pl.col("text").str.head(200)
    content = pl.col("session_id"), whose, time, text
    return [pl.col("event_id"), *(pl.when(~pl.col("is_portable")).then(part) for part in content)]
