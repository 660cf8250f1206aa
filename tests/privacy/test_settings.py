import json

import numpy as np
import polars as pl
import pytest
from safetensors.numpy import save_file

from netlift import InputError
from netlift.privacy import redactor
from netlift.privacy.desensitize import redact_stored
from netlift.settings.config import parse_config
from netlift.settings.privacy import PrivacySettings


def redacted(toml, *texts):
    settings = parse_config(f"[privacy]\n{toml}").privacy
    return redactor.redact_texts(pl.Series(texts), settings).texts.to_list()


def test_a_team_pattern_gets_a_mask_of_its_name():
    toml = "patterns = {ticket = '(?i)(case)-\\d+', shout = '[A-Z]{5,}', work = '/home/\\w+/x'}"
    texts = ["Case-12 by a@example.com", "[ORION]", "/home/ana/x"]
    assert redacted(toml, *texts) == ["[TICKET] by [EMAIL]", "[[SHOUT]]", "[WORK]"]


def test_the_allow_list_spares_only_what_it_covers_whole():
    toml = "allow = ['desk@example\\.com', '/home/hudson']"
    texts = ["desk@example.com, mydesk@example.com", "/home/hudson/x /home/ana"]
    assert redacted(toml, *texts) == ["desk@example.com, [EMAIL]", "/home/hudson/x /home/[USER]"]


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("patterns.ticket = '(a'", r"patterns\.ticket is not a usable.*unclosed group"),
        ("patterns.ticket = 'a(?=b)'", r"patterns\.ticket.*look-ahead"),
        ("patterns.ticket = 'a*'", r"patterns\.ticket matches the empty text"),
        ("patterns.'a b' = 'a'", r"patterns\.a b: a name"),
        ("allow = ['a', '[b']", r"allow\[1\] is not"),
        ("max_output_chars = 5", r"privacy\.max_output_chars"),
        ("names_in = ['model']", r"privacy\.names_in"),
    ],
)
def test_a_mistake_is_reported_with_its_key(toml, message):
    with pytest.raises(InputError, match=message):
        parse_config(f"[privacy]\n{toml}")


def test_a_failing_detector_withholds_only_the_texts_that_it_fails_on(monkeypatch):
    class Failing:
        def find(self, texts):
            if texts.matching("poison"):
                raise RuntimeError
            return iter(())

    monkeypatch.setattr(redactor, "_LINE_RULES", (*redactor._LINE_RULES, Failing()))
    result = redactor.redact_texts(pl.Series(["a@example.com", None, "poison"]), PrivacySettings())
    assert result.texts.to_list() == ["[EMAIL]", None, "[WITHHELD]"]
    assert result.counts() == {"email": 1, "withheld": 1}


@pytest.fixture
def tiny_names_model(tmp_path):
    """A BERT without layers, whose word vectors say which words are names."""
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "ask", "Ana", "Fer", "##rao", "Claude"]
    is_name = np.array([[word in ("Ana", "Fer", "Claude")] for word in words])
    axis = np.tile(np.float32([1, -1]), 6)
    weights = {
        "bert.embeddings.word_embeddings.weight": np.where(is_name, axis, -axis),
        "bert.embeddings.position_embeddings.weight": np.zeros((512, 12), np.float32),
        "bert.embeddings.token_type_embeddings.weight": np.zeros((2, 12), np.float32),
        "bert.embeddings.LayerNorm.weight": np.ones(12, np.float32),
        "bert.embeddings.LayerNorm.bias": np.zeros(12, np.float32),
        "classifier.weight": np.stack([-axis, axis]),
        "classifier.bias": np.zeros(2, np.float32),
    }
    save_file(weights, tmp_path / "model.safetensors")
    config = {"model_type": "bert", "num_attention_heads": 12, "id2label": {0: "O", 1: "B-PER"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "tokenizer_config.json").write_text("{}")
    (tmp_path / "vocab.txt").write_text("\n".join(words))
    return str(tmp_path)


def test_names_are_masked_in_the_chosen_columns(tiny_names_model):
    text = "Claude, " + "ask " * 600 + "Ana Ferrao"
    settings = PrivacySettings(mask_names=True, names_model=tiny_names_model)
    safe, counts = redact_stored(
        pl.DataFrame({"session_id": "Ana", "text": text, "stdout": text}), b"k", settings
    )
    assert safe.row(0) == ("Ana", text.replace("Ana Ferrao", "[NAME]"), text)
    assert counts == {"name": 1}


def test_a_missing_names_model_stops_the_run(tmp_path):
    settings = PrivacySettings(mask_names=True, names_model=str(tmp_path))
    with pytest.raises(InputError, match=r"privacy\.names_model"):
        redactor.redact_texts(pl.Series(["Ana"]), settings)
