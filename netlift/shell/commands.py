"""The traits of a whole command line, which rules can ask for."""

from dataclasses import dataclass
from enum import IntFlag, auto

from netlift.shell.steps import Step, misspellings, read_steps
from netlift.shell.trials import tried_programs


class Trait(IntFlag):
    MASKS = auto()  # the exit code may not be that of the step that failed
    MASKS_ACTION = auto()  # and that step may be one that acts
    ACTS = auto()  # the output may be more than the contents of files and logs
    SHOWS_CONTENTS = auto()  # part of the output is such contents
    RUNS_CHECK = auto()
    RUNS_WORK = auto()  # a check, a script, or a commit or push with its hooks
    RUNS_INLINE = auto()
    HAS_PROBE = auto()  # some step may well fail
    HAS_FALLBACK = auto()  # `||` leads to another way, or answers a probe
    SILENCES = auto()
    TRIES_PROGRAM = auto()  # the program under work is run to see how it takes bad input
    ENDS_IN_SEARCH = auto()
    ENDS_IN_PROBE = auto()
    ENDS_IN_BUILTIN = auto()  # the exit code is that of a plain utility
    TIME_LIMITED = auto()
    QUOTED_BACKTICKS = auto()
    MISSPELT = auto()


_ACTING_KINDS = frozenset({"check", "script", "tool", "database", "inline"})
_ENDINGS = {
    "search": Trait.ENDS_IN_SEARCH,
    "probe": Trait.ENDS_IN_PROBE,
    "viewer": Trait.ENDS_IN_BUILTIN,
    "file": Trait.ENDS_IN_BUILTIN,
}
_QUESTIONS = (Trait.ENDS_IN_SEARCH | Trait.ENDS_IN_PROBE).value
_FETCHERS = frozenset({"curl", "wget"})
_LISTERS = frozenset({"ls", "wc", "du", "git status"})
_HOOKED = frozenset({"git commit", "git push"})


@dataclass(frozen=True, slots=True)
class Command:
    steps: list[Step]
    traits: int

    def program_names(self) -> set[str]:
        return {name for step in self.steps for name in (*step.names(), *step.wrappers)}


def read_command(text: str) -> Command:
    steps = read_steps(text)
    outer = [step for step in steps if step.source.parent is None]
    last = _last_fallible(outer)
    traits = _ending(last) if last else 0
    hidden = _with_hidden_exit(steps)
    if hidden:
        traits |= Trait.MASKS.value
    if any(step.kind in _ACTING_KINDS for step in hidden):
        traits |= Trait.MASKS_ACTION.value
    if _shows_contents(outer):
        traits |= Trait.SHOWS_CONTENTS.value
    if tried_programs(steps):
        traits |= Trait.TRIES_PROGRAM.value
    for step in steps:
        traits |= _step_traits(step)
    return Command(steps, traits)


def _step_traits(step: Step) -> int:
    traits = 0
    if step.kind in _ACTING_KINDS:
        traits |= Trait.ACTS.value
    if step.kind == "check":
        traits |= Trait.RUNS_CHECK.value
    if step.kind in ("check", "script") or step.program in _HOOKED:
        traits |= Trait.RUNS_WORK.value
    if step.kind == "inline":
        traits |= Trait.RUNS_INLINE.value
    if _ending(step) & _QUESTIONS or step.is_guarded:
        traits |= Trait.HAS_PROBE.value
    if step.has_alternative or (step.source.then == "||" and step.kind == "probe"):
        traits |= Trait.HAS_FALLBACK.value
    if step.is_silenced:
        traits |= Trait.SILENCES.value
    if "timeout" in step.wrappers or "gtimeout" in step.wrappers:
        traits |= Trait.TIME_LIMITED.value
    if step.source.has_quoted_backticks:
        traits |= Trait.QUOTED_BACKTICKS.value
    if step.name in misspellings():
        traits |= Trait.MISSPELT.value
    return traits


def _with_hidden_exit(steps: list[Step]) -> list[Step]:
    """The steps that can fail while the whole exits 0: all but the closing `&&` chain."""
    for at in reversed(range(len(steps) - 1)):
        if steps[at].source.then != "&&" and steps[at].source.parent is None:
            return steps[: at + 1] + [step for step in steps[at + 1 :] if step.source.parent]
    return [step for step in steps if step.source.parent]


def _shows_contents(steps: list[Step]) -> bool:
    """Whether some pipeline does nothing but fetch text and print it."""
    is_plain = True
    for step in steps:
        is_plain &= step.kind in ("viewer", "search") or step.name in _FETCHERS
        is_plain &= not _lists_names(step)
        if step.source.then != "|":
            if is_plain and not step.is_saved:
                return True
            is_plain = True
    return False


def _lists_names(step: Step) -> bool:
    if step.program == "git diff":
        return not {"--stat", "--name-only", "--name-status"}.isdisjoint(step.arguments)
    return step.program in _LISTERS


def _ending(step: Step) -> int:
    if step.kind not in ("check", "script") and step.is_silenced:
        return Trait.ENDS_IN_PROBE.value
    return _ENDINGS[step.kind].value if step.kind in _ENDINGS else 0


def _last_fallible(steps: list[Step]) -> Step | None:
    """The last step that can fail, passing over the likes of `| head` and `&& echo`."""
    passed_over = None
    for at in reversed(range(len(steps))):
        step = steps[at]
        is_filter = at > 0 and steps[at - 1].source.then == "|" and step.kind == "viewer"
        # A failure inside a pipeline is only reported under pipefail, so it is the last guess.
        if step.source.then == "|":
            passed_over = passed_over or (None if is_filter else step)
        elif step.is_silenced or not (is_filter or step.kind == "trivial"):
            return step
        if at > 0 and steps[at - 1].source.then in (";", "&") and passed_over:
            break
    return passed_over
