"""Experiment plans for a person."""

import polars as pl

from netlift.cli.output import paragraph, show, show_table
from netlift.core.formatting import rough_count
from netlift.queries.standings import figures_of
from netlift.settings.config import Config


def show_plans(plans: pl.DataFrame, config: Config) -> None:
    rows = plans.to_dicts()
    first, figures = rows[0], figures_of(rows[0]["metric"], config)
    unit = "points" if figures.unit == "rate" else "percent"
    paragraph(
        f"Sessions needed in all, split evenly over {first['models']} models, to detect a gap in "
        f"{first['metric']} with {first['power']:.0%} power. It now stands at "
        f"{figures.level(first['mean'])}, over {first['sessions_seen']:,} sessions."
    )
    show()
    show_table(
        (
            f"gap, {unit}",
            "sessions",
            "days at the recent pace",
            "sessions if users keep their model",
        ),
        (
            (
                f"{100 * row['gain']:g}",
                rough_count(row["sessions"]),
                rough_count(max(row["days"], 1)),
                "-" if row["sessions_by_user"] is None else rough_count(row["sessions_by_user"]),
            )
            for row in rows
        ),
        right=range(4),
    )
    show()
    paragraph(
        "Draw each session's model with netlift.assign(session_id, weights), and log the "
        "propensity that it returns. Decide the length now, or read the always-valid interval."
    )
