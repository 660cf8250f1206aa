"""A linear model on top of the network, which corrects its scores and adds the task kinds."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from netlift.bert.weights import Floats
from netlift.core.errors import InputError

_FORMAT = "netlift-refinement-1"
_UNSPACED = r"぀-ヿ一-鿿"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W\d{_UNSPACED}]+|[?!？！]")
_READ_CHARACTERS, _STEM_LETTERS, _OPENING_WORDS = 500, 5, 4


@dataclass(frozen=True)
class Refinement:
    """Every matrix has a column for each score, but `by_reply`, which has one for each intent."""

    vocabulary: Sequence[str]
    by_vector: Floats
    by_stem: Floats
    by_reply: Floats
    bias: Floats

    def scores(self, vectors: Floats, texts: Sequence[str]) -> Floats:
        """The logits of prepared texts, given their vectors from the network."""
        # Unlike a matrix product, einsum sums in the same order whatever the number of rows.
        scores: Floats = np.einsum("rw,sw->rs", vectors, self._by_score) + self.bias
        for row, found in zip(scores, map(stems, texts), strict=True):
            if known := [self._places[stem] for stem in found if stem in self._places]:
                row += self.by_stem[known].sum(axis=0) * len(found) ** -0.5
        return scores

    @cached_property
    def _by_score(self) -> Floats:
        return np.ascontiguousarray(self.by_vector.T)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {stem: place for place, stem in enumerate(self.vocabulary)}

    def to_bytes(self) -> bytes:
        names = ("by_vector", "by_stem", "by_reply", "bias")
        tensors = {name: np.ascontiguousarray(getattr(self, name), np.float32) for name in names}
        return save(tensors, metadata={_FORMAT: json.dumps(list(self.vocabulary))})

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with safe_open(path, "numpy") as file:
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
                return cls(json.loads(file.metadata()[_FORMAT]), **tensors)
        except (OSError, SafetensorError, KeyError, TypeError, ValueError):
            raise InputError(f"{path} is damaged; restore it from where it came") from None


def stems(text: str) -> list[str]:
    """The distinct beginnings of a text's words, and its opening ones again with a mark."""
    found = [word[:_STEM_LETTERS] for word in _WORD.findall(text[:_READ_CHARACTERS].lower())]
    return sorted({*found, *(f"^{stem}" for stem in found[:_OPENING_WORDS])})
