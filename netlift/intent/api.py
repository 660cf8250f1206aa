"""The public `classify_turns`."""

import polars as pl

from netlift.intent.classifier import Classifier, Texts
from netlift.settings.intent import IntentSettings


def classify_turns(texts: Texts, agent_tails: Texts | None = None) -> pl.DataFrame:
    """What each follow-up turn says about the agent's work, judged on this machine.

    The result has a row for each text: `intent`, `tone`, `reminder` and `confidence`. The first
    call on a machine downloads the encoder (470 MB). `agent_tails` may hold the end of the reply
    that each turn answers. Without it, a bare "no" or "try again" is taken to follow a result.
    """
    return Classifier(IntentSettings()).classify_turns(texts, agent_tails).drop("is_uncertain")
