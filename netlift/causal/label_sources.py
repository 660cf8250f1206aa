"""Notes that say which labels behind a result came from an LLM judge."""

from collections.abc import Iterator

import polars as pl

from netlift.causal.notes import Note, NoteCode
from netlift.core.judge_names import judges_named


def classifier_notes(segments: pl.DataFrame) -> Iterator[Note]:
    """Names the judge, if it gave these segments their intents."""
    if "classifier_version" in segments.columns:
        for model in judges_named(segments["classifier_version"].cast(pl.String).unique()):
            yield NoteCode.JUDGE_CLASSIFIED.note(model)


def judge_notes(
    segments: pl.DataFrame, in_scope: pl.Series, labelled: pl.DataFrame | None
) -> Iterator[Note]:
    yield from classifier_notes(segments["classifier_version"].filter(in_scope).to_frame())
    if labelled is not None and "classifier_version" in labelled.columns:
        is_used = pl.col("segment_id").is_in(segments["segment_id"].filter(in_scope).implode())
        for model in judges_named(labelled.filter(is_used)["classifier_version"].unique()):
            yield NoteCode.JUDGE_LABELLED.note(model)
