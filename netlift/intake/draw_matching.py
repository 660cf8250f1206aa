"""Ties draws to sittings: by a session's id, by a user's day, or by folder and start time."""

from datetime import timedelta

import polars as pl

from netlift.intake.launch_matching import match_launches

# Two launches this close in one folder cannot be told apart by time.
QUICK = timedelta(minutes=2)
# A gateway draws while it serves a request, and so a little after that began.
_DRAWING_TIME = timedelta(minutes=1)
_TIES = pl.Schema(dict.fromkeys(("draw_id", "sitting_id", "tied_by"), pl.String))
_EXPERIMENT = ("experiment", "version")
_IS_LAUNCH = pl.col("kind") != "key"


def match_draws(draws: pl.DataFrame, sittings: pl.DataFrame) -> pl.DataFrame:
    """The draws, each with its `status` and its sittings. Named launches are left out."""
    by_id = draws.join(sittings, left_on="key", right_on="session_id").select(
        "draw_id", "sitting_id", tied_by=pl.lit("session_id")
    )
    draws = _with_neighbours(_with_observed_ids(draws, by_id))
    ties = pl.concat([by_id, _by_user(draws, sittings), _by_folder(draws, sittings, by_id)])
    clear = draws.filter(~pl.col("is_ambiguous")).select("draw_id", "drawn_at", *_EXPERIMENT)
    tied = (
        ties.join(clear, on="draw_id")
        # A launch's session may also pass through a router that draws for the same experiment.
        .sort("drawn_at", "draw_id")
        .unique([*_EXPERIMENT, "sitting_id"], keep="first")
        .join(sittings, on="sitting_id")
        .sort("started_at", "sitting_id")
        .group_by("draw_id")
        .agg(
            pl.col("session_id", "tied_by").first(),
            pl.col("ended_at").max(),
            sitting_ids="sitting_id",
            session_user=pl.col("user_id").first(),
        )
    )
    same_person = pl.when(_IS_LAUNCH).then(pl.col("user_id").drop_nulls().first().over("login"))
    status = (
        pl.when("is_ambiguous")
        .then(pl.lit("ambiguous"))
        .when(pl.col("session_id").is_null())
        .then(pl.lit("no_session"))
        .otherwise(pl.lit("matched"))
    )
    return (
        draws.filter(pl.col("kind") != "named")
        .join(tied, on="draw_id", how="left")
        .with_columns(
            pl.col("sitting_ids").fill_null([]),
            status=status,
            user_id=pl.coalesce("session_user", "user_id"),
        )
        .sort("drawn_at", "draw_id")
        # One agent's log may show the user where another's does not.
        .with_columns(pl.col("user_id").fill_null(same_person))
    )


def _with_observed_ids(draws: pl.DataFrame, by_id: pl.DataFrame) -> pl.DataFrame:
    """An agent may take the id from NETLIFT_SESSION_ID, which only its logs show."""
    is_seen = pl.col("draw_id").is_in(by_id["draw_id"].implode()).any().over(*_EXPERIMENT, "arm")
    is_drawn = pl.col("kind") != "named"
    every_arm = (pl.col("passes_id") | ~is_drawn).all().over(_EXPERIMENT)
    has_rivals = pl.col("arm").n_unique().over(_EXPERIMENT) > 1
    return draws.with_columns(pl.col("passes_id") | (is_seen & is_drawn)).with_columns(
        pl.col("all_pass_ids") | (every_arm & has_rivals)
    )


def _with_neighbours(draws: pl.DataFrame) -> pl.DataFrame:
    """Marks the quick relaunches and the ambiguous draws. Neither goes by a draw's arm."""
    time, unit = pl.col("drawn_at"), pl.col("unit_id")
    is_crowded = pl.any_horizontal(
        ((time.shift(step) - time).abs() < QUICK) & (unit.shift(step) != unit) for step in (1, -1)
    )
    is_relaunched = (time.shift(-1) - time < QUICK).over("cwd", "login")
    is_ambiguous = is_crowded.over("cwd", "owner") & ~pl.col("all_pass_ids")
    return draws.with_columns(
        is_relaunched=(_IS_LAUNCH & is_relaunched).fill_null(value=False),
        is_ambiguous=(_IS_LAUNCH & is_ambiguous).fill_null(value=False),
    )


def _by_user(draws: pl.DataFrame, sittings: pl.DataFrame) -> pl.DataFrame:
    """The sessions that a router's user began between the draw and the end of that day."""
    valid = draws.drop_nulls("valid_seconds").select(
        "draw_id",
        "experiment",
        user_id="owner",
        first_at=pl.col("drawn_at") - _DRAWING_TIME,
        last_at=pl.col("drawn_at") + pl.duration(seconds="valid_seconds"),
    )
    ties = (
        sittings.join_asof(
            each, left_on="started_at", right_on="first_at", by="user_id", check_sortedness=False
        )
        .filter(pl.col("started_at") < pl.col("last_at"))
        .select("draw_id", "sitting_id", tied_by=pl.lit("user"))
        for each in valid.partition_by("experiment")
    )
    return pl.concat([_TIES.to_frame(), *ties])


def _by_folder(draws: pl.DataFrame, sittings: pl.DataFrame, by_id: pl.DataFrame) -> pl.DataFrame:
    launches = draws.filter(_IS_LAUNCH).drop_nulls("project")
    places = launches.rows_by_key("project", named=True, include_key=True)
    by_draw = {launch["draw_id"]: launch for each in places.values() for launch in each}
    named = {s: by_draw[d] for d, s, _ in by_id.iter_rows() if d in by_draw}
    nearby = sittings.join(launches, on="project", how="semi", maintain_order="left")
    ties = [
        (*tie, "folder")
        for project, found in nearby.rows_by_key("project", named=True).items()
        for tie in match_launches(places[project], found, named)
    ]
    return pl.DataFrame(ties, _TIES, orient="row")
