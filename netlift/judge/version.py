"""The judge's versions: one that keys its answers, and one that is part of the classifier's."""

from netlift.core.code_version import code_version
from netlift.core.fingerprints import digest
from netlift.core.judge_names import judge_tag
from netlift.judge.prompt import INSTRUCTIONS, RESPONSE_FORMAT
from netlift.settings.judge import JudgeSettings


def answers_version(settings: JudgeSettings) -> str:
    """Covers no code, so that an upgrade asks again only if the question has changed."""
    return digest(settings.identity, INSTRUCTIONS, RESPONSE_FORMAT)


def classifier_suffix(settings: JudgeSettings) -> str:
    """What the judge adds to `classifier_version`; empty unless it labels turns in the pipeline."""
    if settings.classifier_identity is None:
        return ""
    code = code_version("netlift.stages.judged_turns", "judged_turns").digest
    return judge_tag(settings.model or "", digest(settings.classifier_identity, code))
