"""A SentencePiece tokenizer that builds, for each batch, only the part of its model that it needs.

The whole model, a trie of 250,000 pieces, takes most of a second and 400 MB to load. A piece that
no word of a batch contains cannot be chosen, so leaving it out changes no token.
"""

from collections.abc import Collection, Sequence
from pathlib import Path

import msgspec
from tokenizers import Tokenizer
from tokenizers.models import Unigram

_STEPS, _VOCABULARY = "steps.json", "vocabulary.msgpack"


class _Vocabulary(msgspec.Struct):
    pieces: list[str]
    scores: list[float]
    unknown_id: int
    # An unknown character's score follows from the lowest of all.
    rarest_id: int
    longest_piece: int


def convert_tokenizer(tokenizer_file: Path, into: Path) -> None:
    """Writes the folder of a `UnigramTokenizer`, from a Hugging Face tokenizer.json."""
    tokenizer = Tokenizer.from_file(str(tokenizer_file))
    # The scores as the library parses them, which may differ from Python's in the last bit.
    model = msgspec.json.decode(tokenizer.to_str())["model"]
    pieces, scores = map(list, zip(*model["vocab"], strict=True))
    vocabulary = _Vocabulary(
        pieces, scores, model["unk_id"], scores.index(min(scores)), max(map(len, pieces))
    )
    (into / _VOCABULARY).write_bytes(msgspec.msgpack.encode(vocabulary))
    steps = Tokenizer(Unigram())
    steps.normalizer, steps.pre_tokenizer = tokenizer.normalizer, tokenizer.pre_tokenizer
    steps.save(str(into / _STEPS))


class UnigramTokenizer:
    """Adds no special token, and takes a "</s>" that somebody typed for text."""

    def __init__(self, folder: Path) -> None:
        steps = Tokenizer.from_file(str(folder / _STEPS))
        self._normalize = steps.normalizer.normalize_str
        self._split = steps.pre_tokenizer.pre_tokenize_str
        stored = (folder / _VOCABULARY).read_bytes()
        self._vocabulary = msgspec.msgpack.decode(stored, type=_Vocabulary)
        self._ids = {piece: number for number, piece in enumerate(self._vocabulary.pieces)}

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        split = [[word for word, _ in self._split(self._normalize(text))] for text in texts]
        tokens = self._tokens_by_word({word for words in split for word in words})
        return [[token for word in words for token in tokens[word]] for words in split]

    def _tokens_by_word(self, words: Collection[str]) -> dict[str, list[int]]:
        whole = self._vocabulary
        kept = sorted({whole.unknown_id, whole.rarest_id, *self._pieces_within(words)})
        model = Unigram(
            [(whole.pieces[number], whole.scores[number]) for number in kept],
            kept.index(whole.unknown_id),
        )
        return {word: [kept[token.id] for token in model.tokenize(word)] for word in words}

    def _pieces_within(self, words: Collection[str]) -> set[int]:
        ids, longest = self._ids, self._vocabulary.longest_piece
        tails = {word[start : start + longest] for word in words for start in range(len(word))}
        return {
            number
            for tail in tails
            for end in range(1, len(tail) + 1)
            if (number := ids.get(tail[:end])) is not None
        }
