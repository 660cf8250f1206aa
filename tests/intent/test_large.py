"""The large encoder, which `intent.large` adds to the small one."""

import tomllib
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from netlift.core.errors import InputError
from netlift.core.intents import INTENTS
from netlift.intent.adapter import Adapter
from netlift.intent.classifier import Classifier
from netlift.intent.heads import head_columns
from netlift.intent.large_network import LargeNetwork
from netlift.intent.version import LARGE_ADAPTER_FILE, classifier_version
from netlift.settings.intent import IntentSettings

LARGE = IntentSettings(large=True)
ADAPTER = LARGE.model_folder / LARGE_ADAPTER_FILE
PLAIN = tomllib.loads(Path(__file__).with_name("plain_turns.toml").read_text("utf-8"))
TURNS = ["hmm, maybe later", "use the blue one", "why is it slow?", "a typed [SEP]", "at x " * 300]


def test_the_large_network_alone_reads_plain_turns():
    network = LargeNetwork(None, Adapter.load(ADAPTER), f"large-{classifier_version(LARGE)}")
    found = [
        INTENTS[best] == intent
        for intent, turns in PLAIN.items()
        for best in network.scores(turns)[:, head_columns("intent")].argmax(axis=1)
    ]
    assert sum(found) >= 0.85 * len(found)


def test_it_moves_the_labels_and_a_result_does_not_depend_on_its_neighbours():
    large = Classifier(LARGE)
    together = large.classify_turns(TURNS)
    assert_frame_equal(together, pl.concat(large.classify_turns([turn]) for turn in TURNS))
    assert not together.equals(Classifier(IntentSettings()).classify_turns(TURNS))
    assert large.classify_turns([]).is_empty()


def test_other_scripts_are_left_to_the_small_encoder():
    turns = ["不对，请用另一个文件", "нет, верни как было", "これは違います"]
    small = Classifier(IntentSettings()).classify_turns(turns)
    assert_frame_equal(Classifier(LARGE).classify_turns(turns), small)


def test_cached_results_need_no_network(tmp_path, monkeypatch):
    first = Classifier(LARGE, tmp_path).classify_turns(TURNS[:2])
    monkeypatch.delattr(LargeNetwork, "scores")
    assert_frame_equal(first, Classifier(LARGE, tmp_path).classify_turns(TURNS[:2]))


def test_its_labels_have_a_version_of_their_own():
    assert classifier_version(LARGE) != classifier_version(IntentSettings())


def test_a_folder_without_its_files_is_named_with_the_way_to_get_them(tmp_path, monkeypatch):
    monkeypatch.setenv("NETLIFT_CACHE", str(tmp_path / "cache"))
    with pytest.raises(InputError, match=r"hf download answerdotai.*NETLIFT_LARGE_ENCODER"):
        LargeNetwork(str(tmp_path), Adapter.load(ADAPTER), "any")


def test_it_is_not_mixed_with_a_trained_model(tmp_path):
    with pytest.raises(ValueError, match="not both"):
        IntentSettings(large=True, model=str(tmp_path))
