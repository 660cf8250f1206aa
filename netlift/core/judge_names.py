"""How a `classifier_version` names the LLM judge that had a part in it."""

import re
from collections.abc import Iterable

_TAG = re.compile(r"\+judge:(.+)@[0-9a-f]+\Z")
_VERSION_CHARACTERS = 12


def judge_tag(model: str, version: str) -> str:
    return f"+judge:{model}@{version[:_VERSION_CHARACTERS]}"


def judges_named(versions: Iterable[str | None]) -> list[str]:
    return sorted({found[1] for version in versions if (found := _TAG.search(version or ""))})
