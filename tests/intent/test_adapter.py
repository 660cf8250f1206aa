import shutil

import numpy as np
import pytest

from netlift.bert import encoder
from netlift.core.errors import InputError
from netlift.intent.adapter import Adapter
from netlift.intent.classifier import Classifier
from netlift.intent.text import Truncation
from netlift.intent.version import ADAPTER_FILE, REFINEMENT_FILE, classifier_version
from netlift.settings.config import parse_config
from netlift.settings.intent import IntentSettings


def test_an_adapter_restores_the_tuned_weights(tmp_path):
    random = np.random.default_rng(0)
    plain = {"matrix": random.normal(size=(20, 30)), "bias": random.normal(size=20)}
    change = random.normal(size=(20, 2)) @ random.normal(size=(2, 30))
    tuned = {
        "matrix": plain["matrix"] + change,
        "bias": plain["bias"] + 1,
        "head": np.ones((2, 20)),
    }
    path = tmp_path / ADAPTER_FILE
    path.write_bytes(Adapter.between(plain, tuned, Truncation(3, 2), rank=4).to_bytes())
    adapter = Adapter.load(path)
    assert adapter.truncation == Truncation(3, 2)
    for name, weight in adapter.merged(plain).items():
        assert weight == pytest.approx(tuned[name], abs=0.1)


def test_another_model_has_another_version_and_its_own_cached_results(tmp_path):
    shipped = Adapter.load(IntentSettings().model_folder / ADAPTER_FILE)
    shipped.changes["head.bias"][5] += 100  # always `other`
    (tmp_path / ADAPTER_FILE).write_bytes(shipped.to_bytes())
    settings = [IntentSettings(), IntentSettings(model=str(tmp_path))]
    assert len({classifier_version(each) for each in settings}) == 2
    encoder.load_encoder(None)
    labels = [Classifier(settings[0], tmp_path).classify_turns(["add a footer"])["intent"][0]]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NETLIFT_CACHE", str(tmp_path / "cache"))
        labels.append(
            Classifier(settings[1], tmp_path).classify_turns(["add a footer"])["intent"][0]
        )
    assert labels == ["request", "other"]


def test_a_model_with_no_refinement_takes_its_task_kinds_from_the_shipped_one(tmp_path):
    shutil.copy(IntentSettings().model_folder / ADAPTER_FILE, tmp_path)
    ours = IntentSettings(model=str(tmp_path))
    assert Classifier(ours).classify_kinds(["commit this and push it"]) == ["ops"]
    without = classifier_version(ours)
    (tmp_path / REFINEMENT_FILE).write_text("not weights")
    assert classifier_version(ours) != without
    with pytest.raises(InputError, match=r"refinement\.safetensors is damaged"):
        Classifier(ours).classify_turns(["hello"])


def test_a_model_folder_that_is_missing_or_damaged_is_named(tmp_path):
    settings = IntentSettings(model=str(tmp_path))
    with pytest.raises(InputError, match=r"intent\.model: cannot read"):
        classifier_version(settings)
    (tmp_path / ADAPTER_FILE).write_text("not weights")
    with pytest.raises(InputError, match="is damaged"):
        Classifier(settings).classify_turns(["hello"])


def test_a_relative_model_folder_is_refused():
    with pytest.raises(InputError, match="intent: model must be the absolute path"):
        parse_config('[intent]\nmodel = "ours"')
