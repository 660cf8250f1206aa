"""Keyed hashes of what was forgotten, which keep it from being stored again."""

import re
from collections.abc import Callable

import msgspec
import polars as pl

from netlift.intake.tables import UUID_PATTERN
from netlift.privacy.hashing import keyed_hash
from netlift.warehouse.home import Home

_TOMBSTONES_KEY = "warehouse/tombstones.json"
_ANY_USER = "*"

# As in sql/logged_sessions.sql, a file's first statement of a session's user counts.
_USER = pl.coalesce(
    pl.col("user_id").drop_nulls().first().over("file_id", "session_id"), "source_user_id"
)


class Tombstones:
    """Works on rows of desensitized_events."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._stored = frozenset(home.read_record(_TOMBSTONES_KEY, list[str]) or ())
        self.hashes = set(self._stored)

    @property
    def added(self) -> set[str]:
        return self.hashes - self._stored

    def save(self) -> None:
        self._home.write_record(_TOMBSTONES_KEY, sorted(self.hashes))

    def bury_user(self, user_id: str) -> None:
        self.hashes.add(self._hash("user", user_id))

    def bury_sessions(self, rows: pl.DataFrame) -> None:
        """Whatever else is logged under these rows' sessions, earlier or later."""
        for scope, session_id, user_id in rows.select(_sessions()).unique().iter_rows():
            # An unrelated session of another user may have the same id in the same namespace.
            users = (user_id, None) if user_id and scope else (_ANY_USER,)
            self.hashes.update(self._hash("session", scope, session_id, user) for user in users)
            self.hashes.add(self._hash("id", session_id))

    def bury_events(self, rows: pl.DataFrame) -> None:
        """Any copy of these rows: in a fork, or in a file that was moved."""
        self.hashes.update(self._hash("event", *row) for row in rows.select(_events()).iter_rows())

    def survivors(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows that were not forgotten. A forgotten user's new sessions are buried too."""
        if not self.hashes:
            return rows
        self.bury_sessions(rows.filter(self._are_buried(rows.select(_USER), self._is_user)))
        is_buried = (
            self._are_buried(rows.select("user_id"), self._is_user)
            | self._are_buried(rows.select(_sessions()), self._is_session)
            | self._are_buried(rows.select(_events()), self._is_event)
        )
        return rows.filter(~is_buried)

    def veil(self, path: str) -> str:
        """Agents name a file after its session."""
        if not self.hashes:
            return path
        return re.sub(
            UUID_PATTERN, lambda id_: "[FORGOTTEN]" if self._has("id", id_[0]) else id_[0], path
        )

    def _is_user(self, user_id: str | None) -> bool:
        return self._has("user", user_id)

    def _is_session(self, scope: str | None, session_id: str, user_id: str | None) -> bool:
        return any(self._has("session", scope, session_id, user) for user in (user_id, _ANY_USER))

    def _is_event(self, *parts: object) -> bool:
        return self._has("event", *parts)

    @staticmethod
    def _are_buried(keys: pl.DataFrame, is_buried: Callable[..., bool]) -> pl.Series:
        buried = {key for key in keys.unique().iter_rows() if is_buried(*key)}
        return pl.Series([key in buried for key in keys.iter_rows()], dtype=pl.Boolean)

    def _has(self, *parts: object) -> bool:
        return self._hash(*parts) in self.hashes

    def _hash(self, *parts: object) -> str:
        return keyed_hash(self._home.key, "tombstone", msgspec.json.encode(parts).decode())


def _sessions() -> list[pl.Expr]:
    scope = pl.when(~pl.col("has_unique_id")).then("namespace")
    return [scope, pl.col("session_id"), _USER]


def _events() -> list[pl.Expr]:
    """An id that is not portable may be another session's too, so the content comes with it."""
    content = pl.col("session_id"), pl.col("timestamp").dt.epoch(), pl.col("text").str.head(200)
    return [pl.col("event_id"), *(pl.when(~pl.col("is_portable")).then(part) for part in content)]
