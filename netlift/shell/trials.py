"""Finds the steps that run the program under work to see how it takes bad input."""

import re

from netlift.shell.steps import Step, base_name

# Words that nobody types in the belief that they are right.
_MADE_UP = re.compile(
    r"(?i)(?:[\w-]+=)?-{0,2}(?:no[-_]?such|non[-_]?exist|does[-_]?not[-_]?exist|not[-_]?(?:a[-_]?)?real"
    r"|bogus|garbage|nonsense|(?:invalid|unknown)(?![a-z])"
    r"|(?:invalid|unknown|bad|fake|not[-_]?a)[-_]?(?:command|cmd|flag|option|arg|value|input))\S*"
)
_EXIT_CODE = re.compile(r"\$(?:\?|status\b|\{?(?i:pipestatus)|LASTEXITCODE)")
_PROJECT_RUNNERS = frozenset({"python", "uv", "poetry", "pdm", "hatch", "pipenv", "bundle"})
_BUILD = re.compile(r"\b(?:build|install|make|tsc|gcc|g\+\+|cc|clang|rustc)\b")
_BUILT_PATH = re.compile(r"(?:/private)?/tmp/[\w/-]+|.*\btarget/(?:debug|release)/[\w-]+")


def tried_programs(steps: list[Step]) -> set[str]:
    """The names of the programs that are tried out."""
    names = set()
    has_built = False
    for at, step in enumerate(steps):
        if step.kind == "check":
            has_built = has_built or bool(_BUILD.search(step.program))
        elif step.kind == "script" or (step.kind == "tool" and step.program == step.name):
            is_made_up = any(_MADE_UP.fullmatch(base_name(word)) for word in step.arguments)
            is_watched = _is_exit_code_read(steps[at + 1 : at + 4])
            if _is_own(step):
                is_tried = is_made_up or is_watched or _is_fresh_build(step, has_built)
            else:  # An installed program may be the project's too, but that takes both signs.
                is_tried = is_made_up and is_watched
            if is_tried:
                names.add(step.name)
    return names


def _is_own(step: Step) -> bool:
    return step.kind == "script" or not _PROJECT_RUNNERS.isdisjoint(step.wrappers)


def _is_fresh_build(step: Step, has_built: bool) -> bool:
    path = step.source.words[0]
    return (has_built and "/" in path) or bool(_BUILT_PATH.fullmatch(path))


def _is_exit_code_read(following: list[Step]) -> bool:
    """Whether the next step, filters such as `| head` aside, prints or tests the exit code."""
    step = next((step for step in following if step.kind != "viewer"), None)
    return step is not None and any(map(_EXIT_CODE.search, step.arguments))
