"""Facts that netlift derives from a working folder, before that is hashed."""

from collections.abc import Mapping

import polars as pl

from netlift.logs.json_text import from_json, to_json


def with_session_note(raw: pl.DataFrame, key: str, by_project: Mapping[str, str]) -> pl.DataFrame:
    """Adds an attribute to each session's first event in one of these projects, in each file."""
    if not by_project:
        return raw
    firsts = (
        raw.select("file_id", "session_id", "project", "attributes")
        .with_row_index("row")
        .filter(pl.col("project").is_in(list(by_project)))
        .unique(["file_id", "session_id"], keep="first", maintain_order=True)
    )
    noted = []
    for project, attributes in firsts.select("project", "attributes").iter_rows():
        facts = from_json(attributes or "{}")
        note = {key: by_project[project]}
        noted.append(to_json(facts | note) if isinstance(facts, dict) else attributes)
    return raw.with_columns(raw["attributes"].clone().scatter(firsts["row"], noted))
