"""Erases the draws of forgotten users and sessions."""

from collections.abc import Sequence

import polars as pl

from netlift.core.draws import DRAWS_FOLDER
from netlift.intake.assignments import read_assignments
from netlift.intake.revision import extend_tombstones
from netlift.intake.stored_draws import describe_draws, stored_draw_rows
from netlift.intake.tombstones import Tombstones
from netlift.privacy.hashing import keyed_hash
from netlift.warehouse.home import Home


def forget_draws(home: Home, sessions: Sequence[str], users: Sequence[str]) -> int:
    """Erases the draws of these stored sessions and named users, and counts them.

    Call it once their tombstones are stored, and before those are applied.
    """
    with home.store.lock("intake"):
        copies, tombstones = stored_draw_rows(home), Tombstones(home)
        assignments = read_assignments(home.store).select("draw_id", "session_id", "tied_by")
        draws = describe_draws(copies).join(assignments, on="draw_id", how="left")
        # A router's draw for a user outlives any one of their sessions.
        is_tied = pl.col("session_id").is_in(sessions) & (pl.col("tied_by") != "user")
        # People's logins need not be the names that their logs go by.
        named = [keyed_hash(home.key, "value", name.casefold()) for name in users]
        logins: list[str] = []
        if users:
            theirs = read_assignments(home.store).filter(
                pl.col("user_id").map_elements(tombstones.is_user_forgotten, pl.Boolean)
            )
            logins = draws.join(theirs, on="draw_id", how="semi")["login"].drop_nulls().to_list()
        # A login that was not named may be shared, so its draws for others' sessions stay.
        is_left = pl.col("login").is_in(logins) & pl.col("session_id").is_null()
        is_left |= pl.col("login").is_in(named)
        covered = copies.join(tombstones.drop_forgotten(copies), on="event_id", how="anti")
        ids = {*draws.filter(is_tied | is_left)["draw_id"], *covered["event_id"]}
        tombstones.add_event_tombstones(copies.filter(pl.col("event_id").is_in(list(ids))))
        extend_tombstones(home, tombstones.added)
    folders = [each.copy_folder for each in home.config.experiments.values() if each.copy_folder]
    folders.append(home.path / DRAWS_FOLDER)
    for path in {path for folder in folders for path in folder.glob("*/*.json")}:
        if path.stem in ids:
            path.unlink(missing_ok=True)
    return len(ids)
