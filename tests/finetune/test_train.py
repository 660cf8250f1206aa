import json

import pytest

from netlift.cli.main import main
from netlift.core import extras
from netlift.finetune.examples import read_examples
from netlift.finetune.training_rows import held_out, trainable
from netlift.intent.classifier import Classifier
from netlift.settings.intent import IntentSettings


def write(path, rows):
    path.write_text("\n".join(json.dumps(row) for row in rows), encoding="utf-8")
    return path


def turns(count, authors=1):
    return [
        {"text": f"turn {number}", "intent": "other", "author": f"author {number % authors}"}
        for number in range(count)
    ]


def test_test_authors_and_repeats_are_not_learned(tmp_path):
    rows = [
        {"text": "a", "intent": "other", "repo": "ann/one", "split": "test"},
        {"text": "b", "task_type": "chat", "repo": "ann/two"},
        {"text": "c", "intent": "other", "repo": "bob/one", "split": "train"},
        {"text": "c", "intent": "other"},
    ]
    examples = read_examples([write(tmp_path / "rows.jsonl", rows)])
    assert [row.text for row in trainable(examples)] == ["c"]


def test_whole_authors_are_held_out(tmp_path):
    examples = read_examples([write(tmp_path / "rows.jsonl", turns(200, authors=10))])
    marks = held_out(examples)
    assert sum(marks) == 40
    assert len({row.author for row, mark in zip(examples, marks, strict=True) if mark}) == 2


def test_one_author_has_a_fifth_of_their_turns_held_out(tmp_path):
    assert sum(held_out(read_examples([write(tmp_path / "rows.jsonl", turns(200))]))) == 40


@pytest.fixture
def run_train(tmp_path):
    def run(rows):
        labels = write(tmp_path / "rows.jsonl", rows)
        return main(["train", str(labels), "--out", str(tmp_path / "out"), "--home", str(tmp_path)])

    return run


def test_too_few_turns_are_refused(run_train, capsys):
    assert run_train(turns(99)) == 2
    assert "at least 100" in capsys.readouterr().err


def test_without_torch_the_extra_is_named(run_train, capsys, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    assert run_train(turns(100)) == 2
    assert "make install EXTRAS=train" in capsys.readouterr().err


def test_a_model_is_never_overwritten(run_train, tmp_path, capsys):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "adapter.safetensors").write_text("earlier")
    assert run_train(turns(100)) == 2
    assert "already holds a model" in capsys.readouterr().err


def test_a_trained_model_knows_the_teams_jargon_and_forgets_little(run_train, tmp_path):
    pytest.importorskip("torch", reason="the train extra is not installed")
    jargon = {"ticket {} is purple": "failure", "ticket {} is amber": "confirm"}
    rows = [{"text": t.format(n), "intent": i} for t, i in jargon.items() for n in range(60)]
    assert run_train(rows) == 0
    ours = Classifier(IntentSettings(model=str(tmp_path / "out")))
    texts = [*(text.format(777) for text in jargon), "now add a search box", "no, use tabs instead"]
    assert ours.classify_turns(texts)["intent"].to_list() == [
        *jargon.values(),
        "request",
        "correction",
    ]
