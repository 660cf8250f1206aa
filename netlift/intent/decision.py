"""From a turn's scores to its labels."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from netlift.bert.weights import Floats
from netlift.core.intents import INTENTS, TONES
from netlift.intent.heads import IS_PUSHBACK, SAME_VERDICT, head_columns
from netlift.intent.refinement import Refinement
from netlift.intent.rules import apply_rules


def labelled_turns(
    texts: Sequence[str], replies: pl.DataFrame, scores: Floats, refinement: Refinement | None
) -> pl.DataFrame:
    """`intent`, `tone`, `reminder` and `confidence` of prepared texts, given `reply_facts`."""
    facts = replies.to_numpy().astype(np.float32, order="C")
    by_reply = np.einsum("rf,fi->ri", facts, refinement.by_reply) if refinement else 0.0
    labels = _by_scores(scores, by_reply)
    turns = labels.with_columns(replies, text=pl.Series(texts, dtype=pl.String))
    return apply_rules(turns).select(labels.columns)


def _by_scores(scores: Floats, by_reply: Floats | float) -> pl.DataFrame:
    """The labels that the scores give, with `by_reply` added to the intents' logits.

    The chance of pushback follows from the person's words alone, so that no model can lower it by
    how it words a reply. The reply only shares the rest among the other intents.
    """
    logits = scores[:, head_columns("intent")].astype(np.float64)
    chances = _softmax(logits)
    pushback = chances[:, IS_PUSHBACK].sum(axis=1, keepdims=True)
    chances[:, ~IS_PUSHBACK] = (1 - pushback) * _softmax((logits + by_reply)[:, ~IS_PUSHBACK])
    intents = np.where((pushback >= 0.5) == IS_PUSHBACK, chances, -1).argmax(axis=1)
    confidence = (chances * np.array(SAME_VERDICT)[intents]).sum(axis=1)
    tones = scores[:, head_columns("tone")].argmax(axis=1)
    return pl.DataFrame(
        {
            "intent": pl.Series(INTENTS).gather(intents),
            "tone": pl.Series(TONES).gather(tones),
            "reminder": scores[:, head_columns("reminder")].argmax(axis=1).astype(bool),
            "confidence": confidence.round(4),
        }
    )


def _softmax(logits: NDArray[np.float64]) -> NDArray[np.float64]:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))
