"""What the rules need to know of a whole command line."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntFlag, auto

from netlift.shell.steps import Step, misspellings, read_steps


class Trait(IntFlag):
    MASKS = auto()  # the exit code may not be that of the step that failed
    ACTS = auto()  # the output may be more than the contents of files and logs
    RUNS_CHECK = auto()
    RUNS_WORK = auto()  # a check, a script, or a commit or push with its hooks
    RUNS_INLINE = auto()
    HAS_PROBE = auto()  # some step may well fail
    HAS_FALLBACK = auto()
    ENDS_IN_SEARCH = auto()
    ENDS_IN_PROBE = auto()
    ENDS_IN_CHECK = auto()
    ENDS_IN_BUILTIN = auto()  # the exit code is that of a plain utility
    TIME_LIMITED = auto()
    QUOTED_BACKTICKS = auto()
    MISSPELT = auto()


# The step that stands for a command line is its last one of the earliest of these kinds.
_RANKS = {"check": 0, "script": 1, "tool": 2, "database": 2, "inline": 3, "file": 4, "trivial": 7}
_READING_RANK, _FILTER_RANK = 5, 6
_ACTING_KINDS = frozenset({"check", "script", "tool", "database", "inline"})
_ENDINGS = {
    "search": Trait.ENDS_IN_SEARCH,
    "probe": Trait.ENDS_IN_PROBE,
    "check": Trait.ENDS_IN_CHECK,
    "viewer": Trait.ENDS_IN_BUILTIN,
    "file": Trait.ENDS_IN_BUILTIN,
}
_QUESTIONS = (Trait.ENDS_IN_SEARCH | Trait.ENDS_IN_PROBE).value
_HOOKED = frozenset({"git commit", "git push"})


@dataclass(frozen=True, slots=True)
class Command:
    steps: list[Step]
    traits: int
    main_program: str | None
    # The program whose exit code the shell most likely reported.
    last_program: str | None

    @property
    def only_prints(self) -> bool:
        return not self.traits & Trait.ACTS.value

    def program_names(self) -> set[str]:
        """Every name by which a rule may ask for a step: "git", "git stash", "git stash pop"."""
        names = set()
        for step in self.steps:
            names.update((step.name, step.program, step.program.rpartition(" ")[0], *step.wrappers))
        return names

    def first_running(self, programs: Sequence[str]) -> str | None:
        """The step that runs the earliest of `programs`."""
        for program in programs:
            for step in self.steps:
                if step.runs(program) or program in step.wrappers:
                    return step.program
        return None

    def last_of_kind(self, kind: str) -> str | None:
        return next((step.program for step in reversed(self.steps) if step.kind == kind), None)


def read_command(text: str) -> Command:
    steps = read_steps(text)
    outer = [step for step in steps if step.source.parent is None]
    last = _last_fallible(outer)
    traits = _ending(last) if last else 0
    if len(outer) < len(steps) or any(step.source.then != "&&" for step in outer[:-1]):
        traits |= Trait.MASKS.value
    for step in steps:
        traits |= _step_traits(step)
    return Command(steps, traits, _main_program(steps), (last.program or None) if last else None)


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
    if step.source.then == "||":
        traits |= Trait.HAS_FALLBACK.value
    if "timeout" in step.wrappers or "gtimeout" in step.wrappers:
        traits |= Trait.TIME_LIMITED.value
    if step.source.has_quoted_backticks:
        traits |= Trait.QUOTED_BACKTICKS.value
    if step.name in misspellings():
        traits |= Trait.MISSPELT.value
    return traits


def _ending(step: Step) -> int:
    if step.kind not in ("check", "script") and step.is_silenced:
        return Trait.ENDS_IN_PROBE.value
    return _ENDINGS[step.kind].value if step.kind in _ENDINGS else 0


def _last_fallible(steps: list[Step]) -> Step | None:
    """Looks back from the end, past the likes of `| head` and `&& echo`, which do not fail."""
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


def _main_program(steps: list[Step]) -> str | None:
    best, best_rank, is_piped_into = None, len(_RANKS) + 1, False
    for step in steps:
        rank = _RANKS.get(step.kind, _FILTER_RANK if is_piped_into else _READING_RANK)
        if step.program and rank <= best_rank:
            best, best_rank = step.program, rank
        is_piped_into = step.source.then == "|"
    return best
