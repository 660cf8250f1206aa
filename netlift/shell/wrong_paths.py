"""Judges a path that does not exist alike, whether or not the command silences its errors.

Where the failure would show without its message, it is the model's error, loud or silenced. Where
silence would leave no trace of a look at a file, the loud twin is not blamed either.
"""

import re
from collections.abc import Iterator

from netlift.shell.steps import SHELLS, Step

_ASKERS = frozenset({"ls", "ll", "eza", "tree", "find", "fd", "stat", "file", "du"})
_REMOVERS = frozenset({"rm", "rmdir"})
# These print something for any input that is not empty.
_PRINTERS = frozenset({"cat", "bat", "head", "tail", "nl", "wc", "sort", "uniq", "git show"})
_FIRST_LINES = re.compile(r"1(?:,[\d$]+)?p")
# The exit codes with which a program says that a path or revision is wrong.
_EXIT_CODES = {
    **dict.fromkeys(("cat", "bat", "head", "tail", "nl", "wc", "cut", "od", "realpath"), (1,)),
    **dict.fromkeys(("cp", "mv", "rm", "chmod", "mkdir", "touch", "ln"), (1,)),
    **dict.fromkeys(("cd", "pushd", "source", ".", "sed", "tar", "xxd"), (1, 2)),
    **dict.fromkeys(("grep", "egrep", "rg", "diff", "awk", "jq", "sort"), (2,)),
    "git": (128,),
    "git checkout": (1, 128),
    "pytest": (4,),
    "python": (2,),
}
# These also fail for the network, an account, a hook or a conflict.
_FAIL_OTHERWISE = frozenset(
    f"git {name}" for name in ("push", "pull", "fetch", "clone", "commit", "merge", "rebase")
)
# Any failure of a step of these kinds is a mistake in the command.
_PLAIN_KINDS = ("trivial", "viewer", "file")
_SILENT_STEPS = frozenset({"cd", "export", "set", "sleep", "true", ":", ""})
_MAX_STEPS = 200


def is_excused(steps: list[Step], step: Step) -> bool:
    """Whether a wrong path that this step reports is not held against the model."""
    if _allows_absence(step):
        return True
    is_edit = step.name == "sed" and any(word.startswith("-i") for word in step.arguments)
    if is_edit or step.kind not in ("viewer", "search") or step.name not in _EXIT_CODES:
        return False
    pipelines = _pipelines(steps)
    for at, pipeline in enumerate(pipelines):
        if pipeline[0] is step:
            is_shown = len(pipeline) == 1 and (
                step.source.then == "||" or at >= _closing_chain_start(pipelines)
            )
            return not is_shown and _empty_output(pipelines, at) is None
    return False


def has_silenced_failure(steps: list[Step], exit_code: float, output: str) -> bool:
    """Whether a silenced step had a wrong path, by the exit code or by what was printed."""
    pipelines = _pipelines(steps)
    if _exit_code_shows_it(pipelines[_closing_chain_start(pipelines) :], exit_code, output):
        return True
    lines = "\n".join(("\0", *filter(None, map(str.strip, output.split("\n"))), "\0"))
    return any(
        f"\n{sign}\n" in f"\n{lines}\n"
        for at, (step, *_) in enumerate(pipelines)
        if _may_fail_unheard(step)
        for sign in _signs_of_failure(pipelines, at)
    )


def _allows_absence(step: Step) -> bool:
    """Whether it asks if the path exists, has another plan, or only wants the path gone."""
    is_cleanup = step.name in _REMOVERS and step.source.then != "&&"
    return step.name in _ASKERS or step.is_guarded or is_cleanup


def _may_fail_unheard(step: Step) -> bool:
    return (
        step.is_silenced
        and step.name in _EXIT_CODES
        and step.kind != "probe"
        and step.program not in _FAIL_OTHERWISE
        and not _allows_absence(step)
    )


def _pipelines(steps: list[Step]) -> list[list[Step]]:
    pipelines: list[list[Step]] = []
    for step in (step for step in steps[-_MAX_STEPS:] if step.source.parent is None):
        if pipelines and pipelines[-1][-1].source.then == "|":
            pipelines[-1].append(step)
        else:
            pipelines.append([step])
    return pipelines


def _closing_chain_start(pipelines: list[list[Step]]) -> int:
    """Where the last `&&` chain begins. Only its pipelines can set the exit code."""
    at = len(pipelines) - 1
    while at > 0 and pipelines[at - 1][-1].source.then == "&&":
        at -= 1
    return max(at, 0)


def _exit_code_shows_it(chain: list[list[Step]], exit_code: float, output: str) -> bool:
    is_shown = False
    for *earlier, step in chain:
        is_heard = not (earlier or step.is_silenced or step.is_saved)
        codes = _EXIT_CODES.get(step.program) or _EXIT_CODES.get(step.name, ())
        if _may_fail_unheard(step) and exit_code in codes:
            is_shown = True
        elif is_shown and not output and is_heard and step.kind in ("check", "script"):
            break  # It would have said why it failed, so it never started.
        elif _may_answer_no(step, exit_code):
            return False
        elif step.is_silenced and step.kind == "script" and exit_code == 127:
            is_shown |= "/" in step.source.words[0] or (step.name in SHELLS and not output)
    return is_shown


def _may_answer_no(step: Step, exit_code: float) -> bool:
    """Whether the step could have ended the chain with this exit code, and no wrong path."""
    if exit_code > 2:
        return False
    if step.kind == "search":
        return exit_code == 1
    return not _is_plain(step) or (step.is_silenced and step.name in _ASKERS)


def _is_plain(step: Step) -> bool:
    return step.kind in _PLAIN_KINDS or (step.name == "git" and step.kind == "tool")


def _signs_of_failure(pipelines: list[list[Step]], at: int) -> Iterator[str]:
    """Runs of lines that are printed only if the pipeline's first step failed."""
    step, *filters = pipelines[at]
    if step.source.then == "||" and _is_plain(step) and at + 1 < len(pipelines):
        if (fallback := _echoed(pipelines[at + 1])) and not _may_be_skipped(pipelines, at):
            yield fallback
            return
    elif not filters and at >= _closing_chain_start(pipelines):
        return  # The exit code has said all.
    if (empty := _empty_output(pipelines, at)) is not None:
        yield empty


def _empty_output(pipelines: list[list[Step]], at: int) -> str | None:
    """The lines that meet if this pipeline prints a file and gets nothing. None if not known."""
    # A count is printed even of nothing.
    is_counted = any(step.name == "wc" for step in pipelines[at][1:])
    if is_counted or not all(map(_prints_something, pipelines[at])):
        return None
    if _may_be_skipped(pipelines, at) or any(part.is_saved for part in pipelines[at]):
        return None
    before = _nearest_echo(reversed(pipelines[:at]))
    after = _nearest_echo(iter(pipelines[at + 1 :]))
    return None if before is None or after is None else f"{before}\n{after}"


def _may_be_skipped(pipelines: list[list[Step]], at: int) -> bool:
    """Whether a test comes first, as in `[ -f a ] && cat a`, so that it may never have run."""
    if not {"then", "else"}.isdisjoint(pipelines[at][0].wrappers):
        return True
    chain = pipelines[_closing_chain_start(pipelines[: at + 1]) : at]
    is_fallback = at > 0 and pipelines[at - 1][-1].source.then == "||"
    return is_fallback or any(_may_answer_no(earlier[-1], 1) for earlier in chain)


def _prints_something(step: Step) -> bool:
    """Whether the step has output whenever it has input."""
    if step.name == "sed":
        return any(map(_FIRST_LINES.fullmatch, step.arguments))
    skips_lines = any(word.startswith("+") for word in step.arguments)
    return step.program in _PRINTERS and not skips_lines


def _nearest_echo(pipelines: Iterator[list[Step]]) -> str | None:
    """The first text that these print, if fixed, or the mark of the output's edge."""
    for pipeline in pipelines:
        if (text := _echoed(pipeline)) != "":
            return text
    return "\0"


def _echoed(pipeline: list[Step]) -> str | None:
    """All that the pipeline prints, where the command line alone says so."""
    step, *filters = pipeline
    if filters or step.name not in (*_SILENT_STEPS, "echo"):
        return None
    text = " ".join(step.arguments).strip() if step.name == "echo" else ""
    return None if "$" in text or "\\" in text or text.startswith(("-n ", "-e ")) else text
