"""Labels for follow-up turns and opening requests, and vectors for comparing texts."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from netlift.errors import InputError
from netlift.intent.adapter import Adapter, Floats
from netlift.intent.labels import (
    INTENTS,
    SAME_VERDICT,
    SCORE_COUNT,
    TASK_TYPES,
    TONES,
    head_columns,
)
from netlift.intent.memo import Memo, result_key
from netlift.intent.rules import apply_rules
from netlift.intent.settings import IntentSettings
from netlift.intent.text import Window, prepare, prepare_agent_tail
from netlift.intent.version import ADAPTER_FILE, classifier_version, code_version

if TYPE_CHECKING:
    from netlift.intent.network import Network

Texts = Iterable[str | None]

_VECTOR_WIDTH = 384
_INPUTS_PER_SAVE = 4096
_PLAIN = Adapter({}, Window(first=48, last=16, agent=0))


class Classifier:
    """Loads a model only when an input is not found under `cache_dir`."""

    def __init__(self, settings: IntentSettings, cache_dir: Path | None = None) -> None:
        self._settings = settings
        self._memo = Memo(cache_dir)

    def classify_turns(self, texts: Texts, agent_tails: Texts | None = None) -> pl.DataFrame:
        """`intent`, `tone`, `reminder`, `confidence` and `is_uncertain`, a row for each text.

        The confidence is the probability of the intent or of one with the same effect on a task.
        """
        turns = _prepared(texts, prepare)
        tails = [""] * len(turns)
        if agent_tails is not None:
            tails = _prepared(agent_tails, prepare_agent_tail)
        if len(tails) != len(turns):
            raise InputError(f"{len(turns)} texts came with {len(tails)} agent tails")
        labelled = _labels(self._scores(turns, tails))
        labelled = apply_rules(labelled.with_columns(text=pl.Series(turns, dtype=pl.String)))
        is_uncertain = pl.col("confidence") < self._settings.min_confidence
        return labelled.drop("text").with_columns(is_uncertain=is_uncertain)

    def classify_openers(self, texts: Texts) -> list[str]:
        """The task type of each opening request."""
        openers = _prepared(texts, prepare)
        scores = self._scores(openers, [""] * len(openers))
        return [TASK_TYPES[index] for index in scores[:, head_columns("task_type")].argmax(axis=1)]

    def embed(self, texts: Texts) -> Floats:
        """Unit vectors from the plain encoder; fine-tuning gathers texts by label, not meaning."""
        version = f"plain-{code_version()}"

        def compute(turns: Sequence[str], tails: Sequence[str]) -> Floats:
            return _network(version, None, self._settings.encoder).vectors(turns, tails)

        turns = _prepared(texts, prepare)
        vectors = self._results(version, turns, [""] * len(turns), compute, _VECTOR_WIDTH)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors

    @cached_property
    def _version(self) -> str:
        return classifier_version(self._settings)

    def _scores(self, turns: Sequence[str], tails: Sequence[str]) -> Floats:
        def compute(turns: Sequence[str], tails: Sequence[str]) -> Floats:
            adapter = self._settings.model_folder / ADAPTER_FILE
            return _network(self._version, adapter, self._settings.encoder).scores(turns, tails)

        return self._results(self._version, turns, tails, compute, SCORE_COUNT)

    def _results(
        self,
        version: str,
        turns: Sequence[str],
        tails: Sequence[str],
        compute: Callable[[Sequence[str], Sequence[str]], Floats],
        width: int,
    ) -> Floats:
        """A row for each input; only those that are distinct and unknown are computed."""
        pairs = list(zip(turns, tails, strict=True))
        keys = {pair: result_key(version, *pair) for pair in dict.fromkeys(pairs)}
        known = self._memo.recall(list(keys.values()))
        missing = [pair for pair, key in keys.items() if key not in known]
        # Inputs of like length fill the network's batches.
        missing.sort(key=lambda pair: len(pair[0]))
        for start in range(0, len(missing), _INPUTS_PER_SAVE):
            piece = missing[start : start + _INPUTS_PER_SAVE]
            rows = compute([turn for turn, _ in piece], [tail for _, tail in piece])
            fresh = {keys[pair]: row.tobytes() for pair, row in zip(piece, rows, strict=True)}
            self._memo.keep(fresh)
            known.update(fresh)
        joined = bytearray().join(known[keys[pair]] for pair in pairs)
        return np.frombuffer(joined, np.float32).reshape(-1, width)


@lru_cache(maxsize=2)
def _network(version: str, adapter: Path | None, encoder: str | None) -> "Network":
    """Shared by a process's classifiers, so that a backfill loads each model once."""
    from netlift.intent.encoder import load_encoder
    from netlift.intent.network import Network

    return Network(load_encoder(encoder), Adapter.load(adapter) if adapter else _PLAIN, version)


def _prepared(texts: Texts, preparation: Callable[[str | None], str]) -> list[str]:
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        raise InputError(f"expected a list of texts, not one {type(texts).__name__}")
    given = list(texts)
    for index, text in enumerate(given):
        if not isinstance(text, str | None):
            raise InputError(f"text {index} is of type {type(text).__name__}, not str or None")
    distinct = {text: preparation(text) for text in set(given)}
    return [distinct[text] for text in given]


def _labels(scores: Floats) -> pl.DataFrame:
    logits = scores[:, head_columns("intent")].astype(np.float64)
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    intents = odds.argmax(axis=1)
    confidence = (odds * np.array(SAME_VERDICT)[intents]).sum(axis=1) / odds.sum(axis=1)
    tones = scores[:, head_columns("tone")].argmax(axis=1)
    return pl.DataFrame(
        {
            "intent": pl.Series(INTENTS).gather(intents),
            "tone": pl.Series(TONES).gather(tones),
            "reminder": scores[:, head_columns("reminder")].argmax(axis=1).astype(bool),
            "confidence": confidence.round(4),
        }
    )
