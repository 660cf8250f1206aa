import tomllib
from collections import Counter
from pathlib import Path

import pytest

from netlift.finetune.examples import read_examples

CORPUS = Path(__file__).parents[2] / "training" / "corpus"
# Short turns such as "commit and push" are everybody's words.
LONG = 60


def spelled(text):
    return " ".join(text.casefold().split())


@pytest.fixture(scope="module")
def corpus():
    return read_examples([CORPUS])


def test_a_row_is_a_fully_labelled_turn_or_an_opener(corpus):
    kinds = {frozenset(row.labels) for row in corpus}
    turn, opener = {"intent", "tone", "reminder"}, {"task_type", "task_kind"}
    assert kinds == {frozenset(turn), frozenset(opener)}
    assert all(row.text.strip() for row in corpus)


def test_no_row_is_repeated(corpus):
    counts = Counter((spelled(row.text), "intent" in row.labels) for row in corpus)
    assert [row for row, count in counts.items() if count > 1] == []


def test_the_plain_turns_of_the_tests_are_not_trained_on(corpus):
    plain = tomllib.loads(
        (Path(__file__).parents[1] / "intent" / "plain_turns.toml").read_text("utf-8")
    )
    held_out = {spelled(text) for texts in plain.values() for text in texts}
    assert held_out & {spelled(row.text) for row in corpus} == set()


def test_no_long_row_is_copied_from_the_real_data(corpus, shared):
    real = read_examples(
        [*shared.glob("labels/*turns.jsonl"), *shared.glob("labels/*openers.jsonl")]
    )
    openings = {spelled(row.text)[: 2 * LONG] for row in real if len(row.text) >= LONG}
    assert [row.text for row in corpus if spelled(row.text)[: 2 * LONG] in openings] == []
