"""Labels for follow-up turns and opening requests, and vectors for comparing texts."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from netlift.bert.weights import Floats
from netlift.core.errors import InputError
from netlift.core.intents import INTENTS, TASK_TYPES, TONES
from netlift.intent.adapter import Adapter
from netlift.intent.heads import SAME_VERDICT, SCORE_COUNT, head_columns
from netlift.intent.result_cache import ResultCache, result_key
from netlift.intent.rules import apply_rules
from netlift.intent.text import Truncation, prepare
from netlift.intent.version import ADAPTER_FILE, classifier_code_version, classifier_version
from netlift.settings.intent import IntentSettings

if TYPE_CHECKING:
    from netlift.intent.network import Network

Texts = Iterable[str | None]

_WIDTH = 384
_INPUTS_PER_SAVE = 4096
_PLAIN = Adapter({}, Truncation(first=48, last=16))


class Classifier:
    """Labels and embeds texts. Loads a model only for results that `cache_dir` lacks."""

    def __init__(self, settings: IntentSettings, cache_dir: Path | None = None) -> None:
        self._settings = settings
        self._cache = ResultCache(cache_dir)

    def classify_turns(self, texts: Texts, agent_tails: Texts | None = None) -> pl.DataFrame:
        """`intent`, `tone`, `reminder`, `confidence` and `is_uncertain`, a row for each text.

        The confidence is the probability of the intent or of one with the same effect on a task.
        `agent_tails` is only checked: the model does not read the reply.
        """
        turns = _prepared(texts)
        if agent_tails is not None and (tails := len(_checked(agent_tails))) != len(turns):
            raise InputError(f"{len(turns)} texts came with {tails} agent tails")
        labelled = _labels(self._scores(turns))
        labelled = apply_rules(labelled.with_columns(text=pl.Series(turns, dtype=pl.String)))
        is_uncertain = pl.col("confidence") < self._settings.min_confidence
        return labelled.drop("text").with_columns(is_uncertain=is_uncertain)

    def classify_openers(self, texts: Texts) -> list[str]:
        """The task type of each opening request."""
        scores = self._scores(_prepared(texts))
        return [TASK_TYPES[index] for index in scores[:, head_columns("task_type")].argmax(axis=1)]

    def embed(self, texts: Texts) -> Floats:
        """Unit vectors from the plain encoder; fine-tuning gathers texts by label, not meaning."""
        version = f"plain-{classifier_code_version()}"
        vectors = self._results(version, None, _prepared(texts))
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors

    @cached_property
    def _version(self) -> str:
        return classifier_version(self._settings)

    def _scores(self, texts: Sequence[str]) -> Floats:
        return self._results(self._version, self._settings.model_folder / ADAPTER_FILE, texts)

    def _results(self, version: str, adapter: Path | None, texts: Sequence[str]) -> Floats:
        """Each text's scores, or with no adapter its vector. Computes only what is not cached."""
        keys = {text: result_key(version, text) for text in dict.fromkeys(texts)}
        known = self._cache.get_many(list(keys.values()))
        # Texts of like length fill the network's batches.
        missing = sorted((text for text, key in keys.items() if key not in known), key=len)
        for start in range(0, len(missing), _INPUTS_PER_SAVE):
            batch = missing[start : start + _INPUTS_PER_SAVE]
            network = _network(version, adapter, self._settings.encoder)
            rows = network.scores(batch) if adapter else network.vectors(batch)
            fresh = {keys[text]: row.tobytes() for text, row in zip(batch, rows, strict=True)}
            self._cache.put_many(fresh)
            known.update(fresh)
        joined = bytearray().join(known[keys[text]] for text in texts)
        return np.frombuffer(joined, np.float32).reshape(-1, SCORE_COUNT if adapter else _WIDTH)


@lru_cache(maxsize=2)
def _network(version: str, adapter: Path | None, encoder: str | None) -> "Network":
    """The process's shared network, so that a backfill loads each model once."""
    from netlift.bert.encoder import load_encoder
    from netlift.intent.network import Network

    return Network(load_encoder(encoder), Adapter.load(adapter) if adapter else _PLAIN, version)


def _prepared(texts: Texts) -> list[str]:
    given = _checked(texts)
    distinct = {text: prepare(text) for text in set(given)}
    return [distinct[text] for text in given]


def _checked(texts: Texts) -> list[str | None]:
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        raise InputError(f"expected a list of texts, not one {type(texts).__name__}")
    given = list(texts)
    for index, text in enumerate(given):
        if not isinstance(text, str | None):
            raise InputError(f"text {index} is of type {type(text).__name__}, not str or None")
    return given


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
