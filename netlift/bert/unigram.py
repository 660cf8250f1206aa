"""A SentencePiece tokenizer that builds, for each batch, only the part of its model that it needs.

The whole model, a trie of 250,000 pieces, takes most of a second and 400 MB to load. A piece that
no word of a batch contains cannot be chosen, so leaving it out changes no token.
"""

from collections.abc import Collection, Sequence
from pathlib import Path

import msgspec
import polars as pl
from tokenizers import Tokenizer
from tokenizers.models import Unigram

_STEPS, _VOCABULARY = "steps.json", "vocabulary.arrow"


def convert_tokenizer(tokenizer_file: Path, into: Path) -> None:
    """Writes the folder of a `UnigramTokenizer`, from a Hugging Face tokenizer.json."""
    tokenizer = Tokenizer.from_file(str(tokenizer_file))
    # The scores as the library parses them, which may differ from Python's in the last bit.
    model = msgspec.json.decode(tokenizer.to_str())["model"]
    pieces = pl.DataFrame(model["vocab"], {"piece": pl.String, "score": pl.Float64}, orient="row")
    is_unknown = pl.col("id") == model["unk_id"]
    # An unknown character's score follows from the lowest of all.
    is_needed = is_unknown | (pl.col("id") == pl.col("score").arg_min())
    vocabulary = pieces.with_row_index("id").with_columns(
        is_unknown=is_unknown, is_needed=is_needed
    )
    vocabulary.write_ipc(into / _VOCABULARY)
    steps = Tokenizer(Unigram())
    steps.normalizer, steps.pre_tokenizer = tokenizer.normalizer, tokenizer.pre_tokenizer
    steps.save(str(into / _STEPS))


class UnigramTokenizer:
    """Adds no special token, and takes a "</s>" that somebody typed for text."""

    def __init__(self, folder: Path) -> None:
        steps = Tokenizer.from_file(str(folder / _STEPS))
        self._normalize = steps.normalizer.normalize_str
        self._split = steps.pre_tokenizer.pre_tokenize_str
        self._vocabulary = pl.read_ipc((folder / _VOCABULARY).read_bytes())
        self._longest: int = self._vocabulary.select(pl.col("piece").str.len_chars().max()).item()

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        split = [[word for word, _ in self._split(self._normalize(text))] for text in texts]
        tokens = self._tokens_by_word({word for words in split for word in words})
        return [[token for word in words for token in tokens[word]] for words in split]

    def _tokens_by_word(self, words: Collection[str]) -> dict[str, list[int]]:
        is_within = pl.col("piece").is_in(self._substrings(words).implode())
        kept = self._vocabulary.filter(is_within | pl.col("is_needed"))
        model = Unigram(kept.select("piece", "score").rows(), kept["is_unknown"].arg_max())
        ids = kept["id"].to_list()
        return {word: [ids[token.id] for token in model.tokenize(word)] for word in words}

    def _substrings(self, words: Collection[str]) -> pl.Series:
        """Those that are short enough to be a piece."""
        longest = self._longest
        tails = {word[start : start + longest] for word in words for start in range(len(word))}
        heads = [tail[:end] for tail in tails for end in range(1, len(tail) + 1)]
        return pl.Series(heads, dtype=pl.String)
