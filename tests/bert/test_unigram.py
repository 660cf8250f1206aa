import json
import random

import pytest
from tokenizers import Tokenizer

from netlift.bert.encoder import load_encoder

TEXTS = [
    "",
    " ",
    "No, that's wrong: revert src/main_test.py and   try again.",
    "不对，请再试一次。これは違います 다시 해 주세요",
    "Ｆｕｌｌ width, ﬁ ligature, cafe\u0301, zero\u200bwidth, \x1c and \x00",
    "a typed </s>, <s>, <unk> and <mask>",
    "unknown 𓀀𓀁 in the mid𓀂dle ▁ of▁words",
    "Donaudampfschifffahrtsgesellschaftskapitän" * 3,
]


@pytest.fixture(scope="module")
def whole_model():
    tokenizer = Tokenizer.from_file(str(load_encoder(None)._folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True
    return tokenizer


def random_texts(tokenizer):
    """Pieces of all lengths and scripts, run together, among arbitrary characters."""
    pieces = [piece for piece, _ in json.loads(tokenizer.to_str())["model"]["vocab"]]
    draw = random.Random(0)
    kinds = (lambda: draw.choice(pieces), lambda: chr(draw.randrange(0xD000)))
    return ["".join(draw.choice(kinds)() for _ in range(12)) for _ in range(1000)]


def test_the_tokens_are_those_of_the_whole_model_in_any_batch(whole_model):
    texts = TEXTS + random_texts(whole_model)
    expected = [each.ids for each in whole_model.encode_batch(texts, add_special_tokens=False)]
    tokenize = load_encoder(None).tokenize
    assert tokenize(texts) == expected
    assert [tokenize([text])[0] for text in texts] == expected
    assert tokenize([]) == []
