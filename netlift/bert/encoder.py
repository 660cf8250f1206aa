"""The small encoder, unpacked once and kept in the user's cache."""

import shutil
from collections.abc import Sequence
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from netlift.bert.files import cached_folder
from netlift.bert.pretrained import SMALL, TOKENIZER, WEIGHTS
from netlift.bert.unigram import UnigramTokenizer, convert_tokenizer
from netlift.bert.weights import Floats, Weights, quantize_rows

_REVISION = SMALL.revision[:12]
_WORDS = "embeddings.word_embeddings.weight"
_WORDS_AT_ONCE = 16_384


class Encoder:
    """The tokenizer and weights. `source`, a folder with the hub's files, is read on first use."""

    def __init__(self, source: str | None = None) -> None:
        self._folder = cached_folder(f"encoder-{_REVISION}", lambda into: _unpack(source, into))

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        return self._tokenizer.tokenize(texts)

    def word_vectors(self, ids: NDArray[np.int64]) -> Floats:
        words, scales = self._words
        return words[ids] * scales[ids]

    def layers(self) -> Weights:
        """Every weight but the word vectors."""
        return load_file(self._folder / "layers.safetensors")

    @cached_property
    def _tokenizer(self) -> UnigramTokenizer:
        convert = partial(convert_tokenizer, self._folder / TOKENIZER)
        return UnigramTokenizer(cached_folder(f"vocabulary-{_REVISION}", convert))

    @cached_property
    def _words(self) -> tuple[NDArray[np.int8], Floats]:
        words = np.load(self._folder / "words.npy", mmap_mode="r")
        return words, np.load(self._folder / "word-scales.npy")


@cache
def load_encoder(source: str | None) -> Encoder:
    """The process's shared encoder, since the tokenizer is large."""
    return Encoder(source)


def _unpack(source: str | None, into: Path) -> None:
    shutil.copyfile(SMALL.file(TOKENIZER, source), into / TOKENIZER)
    with safe_open(SMALL.file(WEIGHTS, source), "numpy") as file:
        names = [name for name in file.keys() if name.endswith(("weight", "bias"))]  # noqa: SIM118
        layers = [name for name in names if name != _WORDS and not name.startswith("pooler")]
        save_file({name: file.get_tensor(name) for name in layers}, into / "layers.safetensors")
        table = file.get_slice(_WORDS)
        count = table.get_shape()[0]
        chunks = [
            quantize_rows(table[start : min(start + _WORDS_AT_ONCE, count)])
            for start in range(0, count, _WORDS_AT_ONCE)
        ]
    np.save(into / "words.npy", np.concatenate([words for words, _ in chunks]))
    np.save(into / "word-scales.npy", np.concatenate([scales for _, scales in chunks]))
