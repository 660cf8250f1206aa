"""The draws in desensitized_events, as a frame."""

import polars as pl

from netlift.intake.home_users import noted_home_user
from netlift.intake.part_files import part_file_key, read_part_file, stored_part_files
from netlift.intake.tables import DESENSITIZED_EVENTS
from netlift.logs.links import is_draw
from netlift.warehouse.home import Home
from netlift.warehouse.partitions import read_parquet

_FACTS = pl.Struct(
    {
        **dict.fromkeys(("experiment", "version", "unit", "kind", "arm"), pl.String),
        **dict.fromkeys(("harness", "login", "cwd"), pl.String),
        **dict.fromkeys(("passes_id", "all_pass_ids"), pl.Boolean),
        **dict.fromkeys(("model_propensity", "valid_seconds"), pl.Float64),
        "day_number": pl.Int64,
    }
)


def stored_draw_rows(home: Home) -> pl.DataFrame:
    """Every stored copy of a draw, as rows of desensitized_events."""
    found = [DESENSITIZED_EVENTS.empty()]
    for part in stored_part_files(home):
        if (
            read_parquet(home.store, part_file_key(part), ["harness"])
            .select(is_draw().any())
            .item()
        ):
            found.append(read_part_file(home, part).filter(is_draw()))
    return pl.concat(found)


def describe_draws(rows: pl.DataFrame) -> pl.DataFrame:
    """One row per draw or named launch, in order of time.

    `owner` is the user that its source or a router named; `user_id` may also come from its folder.
    """
    owner, unit = pl.coalesce("user_id", "source_user_id"), pl.col("unit")
    person = pl.coalesce("login", "owner")
    return (
        rows.select(
            "project",
            "propensity",
            draw_id="event_id",
            drawn_at="timestamp",
            key="session_id",
            model="model_raw",
            owner=owner,
            user_id=owner.fill_null(noted_home_user()),
            facts=pl.col("attributes").str.json_decode(_FACTS),
        )
        .unnest("facts")
        .sort("drawn_at", "draw_id", "owner", nulls_last=True)
        .unique("draw_id", keep="first", maintain_order=True)
        .with_columns(
            unit_id=pl.concat_str(
                "experiment",
                "version",
                pl.when(unit == "session").then("draw_id").otherwise(person),
                pl.when(unit == "day").then("day_number"),
                separator="/",
                ignore_nulls=True,
            )
        )
    )
