"""How well the judge agrees with labelled turns, beside the built-in model on the same turns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from netlift.core.errors import InputError
from netlift.core.intents import PUSHBACK
from netlift.core.progress import progress
from netlift.finetune.evaluation import Figure, HeadReport, can_resample, intent_report
from netlift.finetune.examples import Example
from netlift.intent.classifier import Classifier
from netlift.judge.exchanges import exchanges_of_texts
from netlift.judge.judge import Judge
from netlift.warehouse.damage import sanitized_errors
from netlift.warehouse.home import Home

_RESAMPLES = 2000


@dataclass(frozen=True)
class Comparison:
    """One figure under each value of `judge.classify`, and the gains over the built-in model."""

    built_in: float
    unsure: float
    all: float
    gain_unsure: Figure
    gain_all: Figure


@dataclass(frozen=True)
class JudgeReport:
    model: str
    version: str
    rows: int
    # Refused answers. As in the pipeline, the built-in model's label stands for them.
    refused: int
    unsure_rows: int
    # What the gains' intervals resample: `authors` or `rows`.
    resampled: str
    intent: HeadReport
    comparison: dict[str, Comparison]


def evaluate_judge(home: Home, classifier: Classifier, examples: Sequence[Example]) -> JudgeReport:
    judge, config = Judge(home), home.config
    turns = [example for example in examples if "intent" in example.labels]
    if not turns:
        raise InputError("no row has an `intent`, which is all that the judge labels")
    texts = [turn.text for turn in turns]
    replies = [turn.agent_tail for turn in turns]
    rows = classifier.classify_turns(texts, replies).with_row_index("row")
    home.create()
    with sanitized_errors():
        exchanges = exchanges_of_texts(texts, replies, config.privacy, config.models).with_columns(
            file=pl.lit("evaluate"), session_id=pl.lit(None, pl.String)
        )
        with progress("judge", judge.announce(judge.unanswered_tokens(exchanges))) as advance:
            judged = judge.label(exchanges, advance, is_scoring=True).select("row", "judged")
    is_unsure = pl.col("confidence") < config.judge.unsure_below
    authors = pl.Series([turn.author for turn in turns], dtype=pl.String)
    by_author = can_resample(authors)
    rows = rows.join(judged, on="row", how="left", maintain_order="left").with_columns(
        given=pl.Series([turn.labels["intent"] for turn in turns]),
        cluster=authors if by_author else pl.col("row"),
        built_in="intent",
        unsure=pl.coalesce(pl.when(is_unsure).then("judged"), "intent"),
        all=pl.coalesce("judged", "intent"),
    )
    ways, given = pl.col("built_in", "unsure", "all"), pl.col("given")
    return JudgeReport(
        model=config.judge.model or "",
        version=judge.version,
        rows=rows.height,
        refused=judged["judged"].null_count(),
        unsure_rows=rows.filter(is_unsure).height,
        resampled="authors" if by_author else "rows",
        intent=intent_report(rows["given"], rows["all"], authors),
        comparison={
            "accuracy": _compare(rows.with_columns(ways == given)),
            "pushback_accuracy": _compare(
                rows.with_columns(ways.is_in(PUSHBACK) == given.is_in(PUSHBACK))
            ),
        },
    )


def _compare(is_right: pl.DataFrame) -> Comparison:
    built_in, unsure, every = is_right.select("built_in", "unsure", "all").mean().row(0)
    return Comparison(built_in, unsure, every, _gain(is_right, "unsure"), _gain(is_right, "all"))


def _gain(is_right: pl.DataFrame, way: str) -> Figure:
    """The paired difference from the built-in model, with a bootstrap interval over clusters."""
    difference = pl.col(way).cast(pl.Int64) - pl.col("built_in").cast(pl.Int64)
    clusters = is_right.group_by("cluster").agg(gain=difference.sum(), rows=pl.len())
    gains, rows = clusters.sort("cluster").select("gain", "rows").to_numpy().T
    value = float(gains.sum() / rows.sum())
    # A row won and a row lost keep a difference that never varies from having no interval.
    gains, rows = np.append(gains, (1, -1)), np.append(rows, (1, 1))
    random = np.random.default_rng(0)
    draws = (random.integers(len(rows), size=len(rows)) for _ in range(_RESAMPLES))
    low, high = np.quantile([gains[d].sum() / rows[d].sum() for d in draws], [0.025, 0.975])
    return Figure(is_right.height, value, min(float(low), value), max(float(high), value))
