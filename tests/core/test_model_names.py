import pytest

from netlift.core.model_names import canonical_model
from netlift.settings.models import ModelSettings


@pytest.mark.parametrize(
    ("logged", "name"),
    [
        ("litellm_proxy/anthropic/claude-sonnet-4-20250514", "claude-sonnet-4-20250514"),
        ("us.anthropic.claude-sonnet-4-20250514-v1:0", "claude-sonnet-4-20250514"),
        ("claude-sonnet-4@20250514", "claude-sonnet-4-20250514"),
        ("claude-opus-4-6[1m]", "claude-opus-4-6"),
        ("deepseek/DeepSeek-Chat:free", "deepseek-chat"),
    ],
)
def test_providers_and_routing_do_not_split_a_model(logged, name):
    assert canonical_model(logged, {}) == name


@pytest.mark.parametrize(
    "siblings",
    [
        ("gpt-4o-2024-05-13", "gpt-4o-2024-08-06", "gpt-4o", "gpt-4o-mini"),
        ("qwen3:8b", "qwen3:32b"),
        ("deepseek-v1", "deepseek-v3", "deepseek"),
        ("anthropic.claude-v2:1", "anthropic.claude-v2"),
    ],
)
def test_sibling_versions_never_merge(siblings):
    assert len({canonical_model(name, {}) for name in siblings}) == len(siblings)


def test_an_exact_alias_keeps_two_providers_apart():
    models = {"m": ModelSettings(), "m-hosted": ModelSettings(aliases=("cloud/m",))}
    assert [canonical_model(name, models) for name in ("cloud/m", "local/m")] == ["m-hosted", "m"]
