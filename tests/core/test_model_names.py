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
        ("openrouter/anthropic/claude-sonnet-4.5", "claude-sonnet-4-5"),
        ("anthropic--claude-4.5-sonnet", "claude-sonnet-4-5"),
        ("databricks-claude-sonnet-4-5", "claude-sonnet-4-5"),
        ("vertex_ai/claude-opus-4-6@default", "claude-opus-4-6"),
        ("bedrock:ca.anthropic.claude-opus-4-6-v1", "claude-opus-4-6"),
        ("anthropic/claude-3.7-sonnet", "claude-3-7-sonnet"),
        ("google-vertex:gemini-2.5-pro", "gemini-2.5-pro"),
        ("databricks-gpt-5-1", "gpt-5.1"),
        ("openai.gpt-oss-120b-1:0", "gpt-oss-120b"),
        ("vertex_ai/openai/gpt-oss-120b-maas", "gpt-oss-120b"),
        ("moonshotai.kimi-k2.5", "kimi-k2.5"),
        ("accounts/fireworks/models/kimi-k2p5", "kimi-k2.5"),
        ("us.deepseek.r1-v1:0", "deepseek-r1"),
        ("cerebras:gpt-oss-120b", "gpt-oss-120b"),
        ("deepseek:deepseek-chat", "deepseek-chat"),
        ("mistral:codestral-latest", "codestral-latest"),
        ("anthropic.claude-3-haiku-20240307-v1:0:200k", "claude-3-haiku-20240307"),
        ("us.anthropic.claude-3-5-sonnet-20241022-v2:0", "claude-3-5-sonnet-20241022"),
        ("claude-3-5-sonnet-v2@20241022", "claude-3-5-sonnet-20241022"),
    ],
)
def test_providers_and_routing_do_not_split_a_model(logged, name):
    assert canonical_model(logged, {}) == name


@pytest.mark.parametrize(
    "siblings",
    [
        ("gpt-4o-2024-05-13", "gpt-4o-2024-08-06", "gpt-4o", "gpt-4o-mini"),
        ("qwen3:8b", "qwen3:32b"),
        ("deepseek-v1", "deepseek-v3", "deepseek", "deepseek.v3-v1:0"),
        ("claude-sonnet-4", "claude-sonnet-4.5", "claude-4.5-opus", "claude-sonnet-4-5-20250929"),
        ("mistral:instruct", "llama2:instruct", "deepseek-coder:instruct", "deepseek:instruct"),
        ("anthropic.claude-v2:1", "anthropic.claude-v2"),
    ],
)
def test_sibling_versions_never_merge(siblings):
    assert len({canonical_model(name, {}) for name in siblings}) == len(siblings)


def test_an_exact_alias_keeps_two_providers_apart():
    models = {"m": ModelSettings(), "m-hosted": ModelSettings(aliases=("cloud/m",))}
    assert [canonical_model(name, models) for name in ("cloud/m", "local/m")] == ["m-hosted", "m"]
