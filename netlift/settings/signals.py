"""Signals: metrics that a team declares under [metrics.signals]."""

import re
from collections.abc import Collection
from typing import Annotated

import msgspec

from netlift.core.intents import INTENTS, TONES
from netlift.core.verdicts import VERDICTS
from netlift.settings.section import Section, check_pattern

_Text = Annotated[str, msgspec.Meta(min_length=1)]
_ExitCode = Annotated[int, msgspec.Meta(ge=-(2**53), le=2**53)]

_CALL_CONDITIONS = {"pattern", "output_pattern", "tool", "exit_code"}
_CONDITIONS_ON = {
    "follow_ups": {"pattern", "examples", "intent", "tone", "repeat"},
    "replies": {"pattern", "examples"},
    "tool_calls": _CALL_CONDITIONS,
    "shell_calls": {*_CALL_CONDITIONS, "verdict"},
}


class Conditions(Section, frozen=True):
    """An event must meet every condition given, and any one value of a list."""

    intent: tuple[str, ...] = ()
    tone: tuple[str, ...] = ()
    repeat: bool | None = None
    pattern: _Text | None = None
    output_pattern: _Text | None = None
    examples: tuple[_Text, ...] = ()
    min_similarity: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.7
    tool: tuple[_Text, ...] = ()
    verdict: tuple[str, ...] = ()
    exit_code: tuple[_ExitCode, ...] = ()

    def __post_init__(self) -> None:
        _check_choices("intent", self.intent, INTENTS)
        _check_choices("tone", self.tone, TONES)
        _check_choices("verdict", self.verdict, VERDICTS)
        _check_pattern("pattern", self.pattern)
        _check_pattern("output_pattern", self.output_pattern)

    @property
    def given(self) -> list[str]:
        names = (name for name in self.__struct_fields__ if name != "min_similarity")
        return [name for name in names if getattr(self, name) not in (None, ())]


class Signal(Section, frozen=True):
    on: str
    match: Conditions
    higher_is_better: bool
    among: Conditions | None = None
    per: str = "event"
    description: str = ""

    def __post_init__(self) -> None:
        _check_choices("on", [self.on], _CONDITIONS_ON)
        _check_choices("per", [self.per], ("event", "task", "segment"))
        allowed = _CONDITIONS_ON[self.on]
        advice = f"with on = {self.on!r}, use {', '.join(sorted(allowed))}"
        if not self.match.given:
            raise ValueError(f"match: give at least one condition; {advice}")
        for key, conditions in (("match", self.match), ("among", self.among)):
            for name in conditions.given if conditions else ():
                if name not in allowed:
                    raise ValueError(f"{key}.{name}: does not apply; {advice}")


def check_signal_name(name: str) -> None:
    # Imported here, since most configurations declare no signal and Polars is slow to load.
    from netlift.core.metric_tables import RESERVED_NAMES

    if not re.fullmatch(r"[a-z][a-z0-9_]{0,49}", name):
        raise ValueError(
            f"signals.{name}: a signal names a column, so use up to 50 lower-case letters, "
            "digits and underscores, starting with a letter"
        )
    if name in RESERVED_NAMES or name.endswith(("_numerator", "_denominator")):
        raise ValueError(f"signals.{name}: netlift uses this name itself; choose another")
    if name.startswith("opener_"):
        raise ValueError(
            f"signals.{name}: columns that start with opener_ are adjusted for; choose another name"
        )


def _check_choices(key: str, given: Collection[str], choices: Collection[str]) -> None:
    for value in given:
        if value not in choices:
            raise ValueError(f"{key}: {value!r} is not one of {', '.join(choices)}")


def _check_pattern(key: str, pattern: str | None) -> None:
    # The shipped pattern is known to be good, and must not cost every command an import.
    if pattern is None or pattern == _BUILD_COMMAND:
        return
    if "\b" in pattern:
        raise ValueError(
            f"{key}: in double quotes TOML reads \\b as a backspace; use single quotes"
        )
    check_pattern(key, pattern)


_BUILD_COMMAND = (
    r"(?:\A|&&|[;\n])\s*(?:\w+=\S*\s+)*(?:npx\s+|bunx\s+)?(?:"
    r"(?:npm|pnpm|yarn|bun)\s+(?:run\s+)?build|"
    r"(?:cargo|go|dotnet|swift|docker|bazel|zig|uv|vite|next)\s+build|"
    r"cmake\s+--build|(?:mvn|\./mvnw)\s+(?:clean\s+)?(?:compile|package)|"
    r"(?:gradle|\./gradlew)\s+(?:build|assemble\w*)|tsc|make\s+(?:build|all)|make\s*\z"
    # Nothing that could fail may follow: in `go build && go test` the verdict is the tests'.
    r")(?:[ \t](?:[^;&\n]|>&\d)*)?(?:(?:&&|;)\s*echo\b[^;&\n]*)?\s*\z"
)

SHIPPED_SIGNALS = {
    "repeated_question": Signal(
        description="Follow-ups in which the user repeats the question.",
        on="follow_ups",
        match=Conditions(repeat=True),
        higher_is_better=False,
    ),
    "build_passes": Signal(
        description="Build commands that passed.",
        on="shell_calls",
        among=Conditions(pattern=_BUILD_COMMAND, verdict=("ok", "check_failed")),
        match=Conditions(verdict=("ok",)),
        higher_is_better=True,
    ),
}
