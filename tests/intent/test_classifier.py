import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import netlift
from netlift.core.errors import InputError, NetliftError
from netlift.core.intents import PUSHBACK
from netlift.intent import classifier as classifier_module
from netlift.intent.classifier import Classifier
from netlift.intent.network import Network
from netlift.settings.intent import IntentSettings

TURNS = [
    "the page is blank again",
    "use the blue one instead",
    "hmm, maybe later",
    "now add a footer",
    "why is it so slow?",
    "and the second one as well",
]


@pytest.fixture
def classifier():
    return Classifier(IntentSettings())


@pytest.fixture
def computed(monkeypatch):
    """The texts that reach the network."""
    seen = []
    vectors = Network.vectors

    def recording(self, texts):
        seen.extend(texts)
        return vectors(self, texts)

    monkeypatch.setattr(Network, "vectors", recording)
    return seen


@pytest.mark.parametrize("texts", [TURNS, [], pl.Series(TURNS), np.array(TURNS)])
def test_public_frame_has_a_row_for_each_text(texts):
    frame = netlift.classify_turns(texts)
    assert frame.height == len(texts)
    assert frame.schema == {
        "intent": pl.String,
        "tone": pl.String,
        "reminder": pl.Boolean,
        "confidence": pl.Float64,
    }


def test_a_result_does_not_depend_on_its_neighbours(classifier):
    crowd = [f"{turn} {number}" for turn in TURNS for number in range(3)] + ["Traceback " * 300]
    alone = pl.concat(classifier.classify_turns([turn]) for turn in crowd)
    assert_frame_equal(classifier.classify_turns(crowd), alone, check_exact=True)
    assert np.array_equal(classifier.embed(crowd)[4], classifier.embed([crowd[4]])[0])


@pytest.mark.parametrize("text", [None, "", " \n "])
def test_an_empty_turn_is_no_verdict(classifier, text):
    assert classifier.classify_turns([text]).row(0) == ("other", "neutral", False, 0.0, True)


@pytest.mark.parametrize("text", ["a/" * 10**6, "half \ud83d a pair", "\x00\u200b", "</s><pad>"])
def test_odd_text_gets_a_label(classifier, text):
    assert 0 < classifier.classify_turns([text], [text])["confidence"][0] <= 1


def test_words_after_a_long_paste_are_read(classifier):
    paste = "\n".join(f"row {number} | {number * 7} | ok" for number in range(2000))
    turns = [f"{paste}\n{words}" for words in ("what does the last column mean?", "still broken")]
    assert classifier.classify_turns(turns)["intent"].to_list() == ["other", "failure"]


@pytest.mark.parametrize(
    ("texts", "tails", "message"),
    [
        ("one text", None, "list of texts"),
        (["fine", 3], None, "text 1 is of type int"),
        (["a", "b"], ["c"], "2 texts came with 1 agent tails"),
    ],
)
def test_bad_arguments_name_the_cause(texts, tails, message):
    with pytest.raises(InputError, match=message):
        netlift.classify_turns(texts, tails)


def test_the_threshold_decides_what_is_uncertain(classifier):
    middle = classifier.classify_turns(TURNS)["confidence"].median()
    frame = Classifier(IntentSettings(min_confidence=middle)).classify_turns(TURNS)
    assert frame["is_uncertain"].sum() == len(TURNS) // 2
    assert frame.filter("is_uncertain")["confidence"].max() < middle


def test_doubt_between_two_kinds_of_pushback_keeps_the_verdict(classifier, monkeypatch):
    scores = np.zeros((2, 25), np.float32)
    scores[0, [0, 1]] = 9  # correction or failure
    scores[1, [0, 4]] = 9  # correction or request
    monkeypatch.setattr(Classifier, "_scores", lambda *_: scores)
    confidence = classifier.classify_turns(TURNS[:2])["confidence"]
    assert confidence.to_list() == pytest.approx([1, 0.5], abs=0.01)


def test_no_wording_of_a_reply_changes_the_chance_of_pushback(classifier):
    replies = [None, "", "Fixed, and all tests pass.", "Which do you prefer, A or B?", "I pushed."]
    frames = [classifier.classify_turns(TURNS, [reply] * len(TURNS)) for reply in replies]
    is_pushback = pl.col("intent").is_in(PUSHBACK)
    pushbacks = [frame.with_row_index().filter(is_pushback).rows() for frame in frames]
    assert pushbacks[0]
    assert all(each == pushbacks[0] for each in pushbacks)
    assert not frames[2].equals(frames[3])


def test_a_slash_commands_name_gives_its_kind(classifier, computed):
    requests = {
        "/create_plan @notes/README.md": "plan",
        "/implement_plan notes/plan.md": "feature",
        "/srv/docs/build.sh crashes with a KeyError, fix it": "fix",
        "/acme:code-review": "review",
    }
    assert classifier.classify_kinds(requests) == list(requests.values())
    assert len(computed) == 1


def test_equal_inputs_are_classified_once(classifier, computed):
    classifier.classify_turns(TURNS * 50)
    assert sorted(computed) == sorted(TURNS)


def test_cached_results_need_no_model_and_hold_no_text(tmp_path, monkeypatch):
    first = Classifier(IntentSettings(), tmp_path)
    labels, vectors = first.classify_turns(TURNS), first.embed(TURNS)
    monkeypatch.delattr(classifier_module, "_network")
    second = Classifier(IntentSettings(), tmp_path)
    assert_frame_equal(second.classify_turns(TURNS), labels, check_exact=True)
    assert np.array_equal(second.embed(TURNS), vectors)
    assert b"footer" not in b"".join(path.read_bytes() for path in tmp_path.iterdir())


def test_a_damaged_cache_says_what_to_do(tmp_path):
    (tmp_path / "results.sqlite").write_text("not a database" * 100)
    with pytest.raises(NetliftError, match="Deleting the file is safe"):
        Classifier(IntentSettings(), tmp_path).classify_turns(TURNS)


def test_processes_share_a_cache(tmp_path):
    script = (
        "import sys, pathlib; from netlift.intent.result_cache import ResultCache\n"
        "cache = ResultCache(pathlib.Path(sys.argv[1]))\n"
        "for n in range(40):\n"
        "    keys = [b'shared %d' % n, f'{sys.argv[2]} {n}'.encode()]\n"
        "    cache.put_many(dict.fromkeys(keys, b'result'))\n"
        "    assert len(cache.get_many(keys)) == 2"
    )
    writers = [subprocess.Popen([sys.executable, "-c", script, tmp_path, name]) for name in "abc"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]


def test_vectors_follow_meaning_across_languages(classifier):
    vectors = classifier.embed(["make the answer shorter", "Mach die Antwort kürzer", "use tabs"])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert vectors[0] @ vectors[1] > 0.8 > 0.4 > vectors[0] @ vectors[2]
