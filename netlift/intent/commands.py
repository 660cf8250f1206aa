"""The task kind that a slash command's name gives away."""

import re

# The labelled requests are typed ones, so the network has seen no commands.
_KINDS = {
    "feature": "implement feature feat",
    "fix": "fix debug bugfix hotfix",
    "refactor": "refactor simplify",
    "test": "test tests",
    "review": "review audit",
    "explain": "explain",
    "plan": "plan brainstorm spec specify",
    "docs": "docs doc document changelog",
    "ops": "release deploy publish commit push merge rebase setup",
}
_KIND_OF_WORD = {word: kind for kind, words in _KINDS.items() for word in words.split()}
_COMMAND = re.compile(r"\s*/([\w:.-]{1,80})(?:\s|$)")


def kind_of_command(text: str | None) -> str | None:
    """By the name's first telling word, so that `/implement_plan` is a feature."""
    name = _COMMAND.match(text or "")
    words = re.split(r"[\W_]", name[1].lower()) if name else []
    return next((_KIND_OF_WORD[word] for word in words if word in _KIND_OF_WORD), None)
