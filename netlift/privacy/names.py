"""People's names, found by a BERT named-entity model on ONNX Runtime."""

import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from tokenizers import Encoding
from tokenizers.implementations.bert_wordpiece import BertWordPieceTokenizer

from netlift.bert.files import download
from netlift.bert.graph import build_graph
from netlift.bert.runtime import Runtime, embeddings_and_heads
from netlift.core.errors import InputError
from netlift.privacy.matching import Texts
from netlift.privacy.rule import Span
from netlift.settings.privacy import DEFAULT_NAMES_MODEL

_DEFAULT_REVISION = "d1a3e8f13f8c3566299d95fcfc9a8d2382a9affc"
_FILES = ("config.json", "tokenizer_config.json", "vocab.txt", "model.safetensors")
_WINDOW_TOKENS, _OVERLAP_TOKENS = 128, 16
_LEAST_PROBABILITY = 0.8
# The model goes by capitals, so a line without a capitalized word is not worth its time.
_CAPITALIZED = r"\p{Lu}\p{Ll}"
# Models and agents are named like people, and the pipeline needs to read their names.
_AGENTS = frozenset({"Claude", "Claude Code", "Codex", "Gemini", "Opus", "Sonnet", "Haiku", "Kimi"})


class NameFinder:
    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        labels = config["id2label"]
        self._person = [int(index) for index in labels if labels[index].endswith(("PER", "PERSON"))]
        if (
            config["model_type"] != "bert"
            or config["num_attention_heads"] != 12
            or not self._person
        ):
            raise ValueError("not a base-size BERT with a label for people")
        casing = json.loads((folder / "tokenizer_config.json").read_text(encoding="utf-8"))
        self._tokenizer = BertWordPieceTokenizer(
            str(folder / "vocab.txt"), lowercase=casing.get("do_lower_case", False)
        )
        self._tokenizer.enable_truncation(_WINDOW_TOKENS, stride=_OVERLAP_TOKENS)
        weights = {
            name.removeprefix("bert."): weight
            for name, weight in load_file(folder / "model.safetensors").items()
        }
        self._weights = embeddings_and_heads(weights)
        self._runtime = Runtime(build_graph(weights, quantized=True).SerializeToString(), weights)

    def find(self, texts: Texts) -> Iterator[tuple[int, Span]]:
        rows = texts.matching(_CAPITALIZED)
        for row, text in zip(rows, texts.take(rows).series(), strict=True):
            first = self._tokenizer.encode(text)
            for window in (first, *first.overflowing):
                for start, end in _joined(text, self._name_words(window)):
                    if _is_name(text[start:end]):
                        yield row, Span(start, end, "name")

    def _name_words(self, window: Encoding) -> Iterator[tuple[int, int]]:
        """The character span of each word whose first token is labelled as a person."""
        weights = self._weights
        word_vectors = weights["embeddings.word_embeddings.weight"][window.ids]
        hidden = self._runtime.hidden_states(word_vectors[None])[-1][0]
        logits = hidden @ weights["classifier.weight"].T + weights["classifier.bias"]
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        is_person = odds[:, self._person].sum(axis=1) >= _LEAST_PROBABILITY * odds.sum(axis=1)
        words = window.word_ids
        for index in np.flatnonzero(is_person):
            word = words[index]
            if word is not None and word != words[index - 1] and (at := window.word_to_chars(word)):
                yield at


@cache
def load_name_finder(model: str) -> NameFinder:
    """Loads a model from a folder, or by its name on the Hugging Face hub."""
    try:
        folder = Path(model).expanduser()
        return NameFinder(folder if folder.is_dir() else _download(model))
    except Exception as error:  # The hub, the tokenizer and the runtime share no error class.
        raise InputError(
            f"privacy.names_model: cannot load {model} ({type(error).__name__}). It must be a "
            f"base-size BERT that labels people, on the Hugging Face hub or in a folder that holds "
            f"{', '.join(_FILES)}. Or set privacy.mask_names to false."
        ) from None


def _download(model: str) -> Path:
    revision = _DEFAULT_REVISION if model == DEFAULT_NAMES_MODEL else None
    paths = [download(model, name, revision) for name in _FILES]
    return paths[0].parent


def _joined(text: str, words: Iterator[tuple[int, int]]) -> list[tuple[int, int]]:
    names: list[tuple[int, int]] = []
    for start, end in words:
        if names and text[names[-1][1] : start] in ("", " ", "-", "'"):
            start = names.pop()[0]
        names.append((start, end))
    return names


def _is_name(words: str) -> bool:
    is_made_of_letters = re.fullmatch(r"(?:[^\W\d_]|[ .'’-]){2,}", words) is not None
    return is_made_of_letters and not words.islower() and words not in _AGENTS
