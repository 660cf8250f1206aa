"""The pretrained encoder: fetched once, checked, and kept in the user's cache."""

import hashlib
import os
import shutil
from collections.abc import Sequence
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from netlift.bert.files import cached_folder, download
from netlift.bert.unigram import UnigramTokenizer, convert_tokenizer
from netlift.bert.weights import Floats, Weights, quantize_rows
from netlift.core.errors import InputError, NetliftError

NAME = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"

_WEIGHTS, _TOKENIZER = "model.safetensors", "tokenizer.json"
_SHA256 = {
    _TOKENIZER: "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
    _WEIGHTS: "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
}
_WORDS = "embeddings.word_embeddings.weight"
_WORDS_AT_ONCE = 16_384
_HOW_TO_GET = (
    f"On a machine that reaches the Hugging Face hub, run `hf download {NAME} {_WEIGHTS} "
    f"{_TOKENIZER} --revision {REVISION} --local-dir FOLDER`. Copy the folder here, and name it "
    "in NETLIFT_ENCODER or as `encoder` under [intent] in netlift.toml."
)


class Encoder:
    """The tokenizer and weights. `source`, a folder with the hub's files, is read on first use."""

    def __init__(self, source: str | None = None) -> None:
        source = source or os.environ.get("NETLIFT_ENCODER")
        self._folder = cached_folder(f"encoder-{REVISION[:12]}", lambda into: _unpack(source, into))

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
        convert = partial(convert_tokenizer, self._folder / _TOKENIZER)
        return UnigramTokenizer(cached_folder(f"tokenizer-{REVISION[:12]}", convert))

    @cached_property
    def _words(self) -> tuple[NDArray[np.int8], Floats]:
        words = np.load(self._folder / "words.npy", mmap_mode="r")
        return words, np.load(self._folder / "word-scales.npy")


@cache
def load_encoder(source: str | None) -> Encoder:
    """The process's shared encoder, since the tokenizer is large."""
    return Encoder(source)


def _unpack(source: str | None, into: Path) -> None:
    shutil.copyfile(_checked_file(source, _TOKENIZER), into / _TOKENIZER)
    with safe_open(_checked_file(source, _WEIGHTS), "numpy") as file:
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


def _checked_file(source: str | None, name: str) -> Path:
    path = Path(source).expanduser() / name if source else _download(name)
    if not path.is_file():
        raise InputError(f"the intent model's encoder is not there: no file {path}. {_HOW_TO_GET}")
    with path.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != _SHA256[name]:
            raise NetliftError(f"{path} is damaged, or belongs to another encoder. {_HOW_TO_GET}")
    return path


def _download(name: str) -> Path:
    try:
        return download(NAME, name, REVISION)
    except Exception as error:
        raise NetliftError(
            f"cannot download the intent model's encoder, {NAME} (470 MB, needed once): "
            f"{type(error).__name__}. Check the network and run again. {_HOW_TO_GET}"
        ) from None
