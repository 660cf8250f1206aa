import huggingface_hub
import pytest

from netlift.bert import encoder
from netlift.bert.files import cached_folder
from netlift.core.errors import InputError, NetliftError


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NETLIFT_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("NETLIFT_ENCODER", raising=False)
    return tmp_path / "cache"


def cut_the_network(monkeypatch):
    def refuse(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)


def test_without_the_hub_the_error_says_how_to_get_the_encoder(empty_cache, monkeypatch):
    cut_the_network(monkeypatch)
    with pytest.raises(NetliftError, match=r"hf download .*NETLIFT_ENCODER"):
        encoder.Encoder()
    assert not [path for path in empty_cache.iterdir() if path.is_dir()]


def test_a_cached_encoder_needs_no_network(monkeypatch):
    tokens = encoder.load_encoder(None).tokenize(["hello"])
    cut_the_network(monkeypatch)
    assert encoder.Encoder().tokenize(["hello"]) == tokens


def test_a_folder_with_other_files_is_refused(empty_cache, tmp_path):
    with pytest.raises(InputError, match=r"no file .*tokenizer\.json"):
        encoder.Encoder(str(tmp_path))
    (tmp_path / "tokenizer.json").write_text("{}")
    with pytest.raises(NetliftError, match="another encoder"):
        encoder.Encoder(str(tmp_path))


def test_a_build_that_fails_half_way_is_never_used(empty_cache):
    def fail(into):
        (into / "half").touch()
        raise OSError(28, "No space left on device")

    with pytest.raises(NetliftError, match=r"No space left.*NETLIFT_CACHE"):
        cached_folder("model", fail)
    folder = cached_folder("model", lambda into: (into / "whole").touch())
    assert [path.name for path in folder.iterdir()] == ["whole"]
