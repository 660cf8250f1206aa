"""Labels for follow-up turns and opening requests, and vectors for comparing texts."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from netlift.bert.weights import Floats
from netlift.core.errors import InputError
from netlift.core.intents import TASK_KINDS, TASK_TYPES
from netlift.intent.adapter import Adapter
from netlift.intent.commands import kind_of_command
from netlift.intent.decision import labelled_turns
from netlift.intent.heads import REFINED_SCORE_COUNT, SCORE_COUNT, TURN_SCORE_COUNT, head_columns
from netlift.intent.refinement import Refinement
from netlift.intent.reply_facts import reply_facts
from netlift.intent.result_cache import ResultCache
from netlift.intent.text import Truncation, is_in_latin_script, prepare
from netlift.intent.vectors import WIDTH, last_layer
from netlift.intent.version import (
    ADAPTER_FILE,
    LARGE_ADAPTER_FILE,
    classifier_code_version,
    classifier_version,
    refinement_path,
)
from netlift.settings.intent import IntentSettings

if TYPE_CHECKING:
    from netlift.intent.large_network import LargeNetwork
    from netlift.intent.network import Network

Texts = Iterable[str | None]

_PLAIN = Adapter({}, Truncation(first=48, last=16))


class Classifier:
    """Labels and embeds texts. Loads a model only for results that `cache_dir` lacks."""

    def __init__(self, settings: IntentSettings, cache_dir: Path | None = None) -> None:
        self._settings, self._cache_dir = settings, cache_dir
        self._cache = ResultCache(cache_dir)

    def classify_turns(self, texts: Texts, agent_tails: Texts | None = None) -> pl.DataFrame:
        """`intent`, `tone`, `reminder`, `confidence` and `is_uncertain`, a row for each text.

        The confidence is the probability of the intent or of one with the same effect on a task.
        `agent_tails` holds the end of each reply: None if unknown, and empty if it was cut off.
        """
        turns = _prepared(texts)
        tails = [None] * len(turns) if agent_tails is None else _checked(agent_tails)
        if len(tails) != len(turns):
            raise InputError(f"{len(turns)} texts came with {len(tails)} agent tails")
        scores = self._scores(turns)[:, :TURN_SCORE_COUNT]
        if self._settings.large:
            rows = [row for row, turn in enumerate(turns) if is_in_latin_script(turn)]
            scores[rows] = (scores[rows] + self._large_scores([turns[row] for row in rows])) / 2
        labelled = labelled_turns(turns, reply_facts(tails), scores, self._refinement)
        is_uncertain = pl.col("confidence") < self._settings.min_confidence
        return labelled.with_columns(is_uncertain=is_uncertain)

    def classify_openers(self, texts: Texts) -> list[str]:
        """The task type of each opening request."""
        scores = self._scores(_prepared(texts))
        return [TASK_TYPES[index] for index in scores[:, head_columns("task_type")].argmax(axis=1)]

    def classify_kinds(self, texts: Texts) -> list[str]:
        """The task kind of each request. A model with no refinement asks the shipped one."""
        if self._refinement is None:
            shipped = IntentSettings(encoder=self._settings.encoder)
            return Classifier(shipped, self._cache_dir).classify_kinds(texts)
        given = _checked(texts)
        unnamed = [text for text in given if kind_of_command(text) is None]
        best = iter(self._scores(_prepared(unnamed))[:, head_columns("task_kind")].argmax(axis=1))
        return [kind_of_command(text) or TASK_KINDS[next(best)] for text in given]

    def embed(self, texts: Texts) -> Floats:
        """Unit vectors from the plain encoder; fine-tuning gathers texts by label, not meaning."""
        version = f"plain-{classifier_code_version()}"

        def compute(batch: Sequence[str]) -> Floats:
            return last_layer(_network(version, None, self._settings.encoder).vectors(batch))

        vectors = self._cache.results(version, _prepared(texts), compute, WIDTH)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors

    @cached_property
    def _version(self) -> str:
        return classifier_version(self._settings)

    @cached_property
    def _refinement(self) -> Refinement | None:
        path = refinement_path(self._settings)
        return Refinement.load(path) if path else None

    def _scores(self, texts: Sequence[str]) -> Floats:
        refinement, adapter = self._refinement, self._settings.model_folder / ADAPTER_FILE

        def compute(batch: Sequence[str]) -> Floats:
            network = _network(self._version, adapter, self._settings.encoder)
            if refinement is None:
                return network.scores(batch)
            return refinement.scores(network.vectors(batch), batch)

        width = REFINED_SCORE_COUNT if refinement else SCORE_COUNT
        return self._cache.results(self._version, texts, compute, width)

    def _large_scores(self, texts: Sequence[str]) -> Floats:
        version = f"large-{self._version}"
        adapter = self._settings.model_folder / LARGE_ADAPTER_FILE

        def compute(batch: Sequence[str]) -> Floats:
            return _large_network(version, adapter, self._settings.large_encoder).scores(batch)

        return self._cache.results(version, texts, compute, TURN_SCORE_COUNT)


@lru_cache(maxsize=3)
def _network(version: str, adapter: Path | None, encoder: str | None) -> "Network":
    """The process's shared network, so that a backfill loads each model once."""
    from netlift.bert.encoder import load_encoder
    from netlift.intent.network import Network

    return Network(load_encoder(encoder), Adapter.load(adapter) if adapter else _PLAIN, version)


@lru_cache(maxsize=1)
def _large_network(version: str, adapter: Path, encoder: str | None) -> "LargeNetwork":
    from netlift.intent.large_network import LargeNetwork

    return LargeNetwork(encoder, Adapter.load(adapter), version)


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
