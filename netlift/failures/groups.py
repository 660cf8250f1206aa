"""Recurring failures: shell errors by their normalised message, and pushback by its lesson."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

import msgspec

from netlift.core.intents import PUSHBACK
from netlift.failures.clustering import central_texts
from netlift.failures.episodes import CORRECTION
from netlift.failures.error_lines import error_lines, normalised
from netlift.failures.fixes import find_fix, fix_commands
from netlift.failures.instructions import is_standing_rule, known_instruction, stated_rule
from netlift.failures.sittings import FAILED, Event, sittings_with_failures
from netlift.failures.totals import UNNAMED, Totals, count_totals
from netlift.intent.classifier import Classifier
from netlift.warehouse.home import Home

KINDS = (*FAILED, CORRECTION)
KIND_NAMES = {
    "model_error": "The model's mistake",
    "environment": "The environment",
    "timeout": "A time limit",
    CORRECTION: "Pushback from a person",
}
_EXAMPLES = 3
_MAX_CHARACTERS = 400


class Example(msgspec.Struct, frozen=True):
    day: date
    session_id: str
    event_id: str
    model: str | None
    # The error's line, or the person's words.
    text: str
    command: str | None = None
    fixed_by: str | None = msgspec.field(default=None, name="mended_by")


class ModelRate(msgspec.Struct, frozen=True):
    count: int
    out_of: int
    rate: float


class FailureGroup(msgspec.Struct, frozen=True):
    kind: str
    # The shell rule that decided most of them; null for corrections.
    reason: str | None
    pattern: str
    count: int
    sessions: int
    fixed: int | None = msgspec.field(name="mended")
    models: dict[str, int]
    first_day: date
    last_day: date
    examples: list[Example]
    # A line for the agent's instructions, where pushback suggests one.
    instruction: str | None = None
    # Those in which it happened most come first.
    session_ids: tuple[str, ...] = ()
    # Rates are unknown where only some of the sittings were read.
    out_of: int | None = None
    rate: float | None = None
    session_rate: float | None = None
    model_rates: dict[str, ModelRate] | None = None


@dataclass(frozen=True)
class Failures:
    groups: list[FailureGroup]
    # How many sittings were read, if a limit was reached.
    limited_to: int | None
    # All those measured in the period, with or without a failure; None if a limit was reached.
    sessions: int | None


def find_failures(
    home: Home,
    days: list[date],
    *,
    kinds: Sequence[str] = KINDS,
    model: str | None = None,
    max_events: int = 2_000_000,
    max_embedded: int = 2_000,
) -> Failures:
    """Groups of failures, those that recur in the most sessions first."""
    calls: list[tuple[Event, str | None]] = []
    corrections: list[Example] = []
    events, limited_to = 0, None
    for count, sitting in enumerate(sittings_with_failures(home, days)):
        if events >= max_events:
            limited_to = count
            break
        events += len(sitting)
        for at, event in enumerate(sitting):
            if model not in (None, event.model):
                continue
            if event.verdict in kinds:
                fixed_at = find_fix(sitting, at)
                fix = None if fixed_at is None else fix_commands(sitting, at, fixed_at)
                calls.append((event, fix))
            elif event.intent in PUSHBACK and CORRECTION in kinds:
                corrections.append(_example(event, " ".join(event.text.split())))
    groups = [*_shell_groups(calls, home), *_correction_groups(corrections, home, max_embedded)]
    groups.sort(key=lambda g: (-g.sessions, not g.instruction, -g.count, g.kind, g.pattern))
    if limited_to is not None:
        return Failures(groups, limited_to, sessions=None)
    totals = count_totals(home, days, model)
    return Failures([_with_rates(group, totals) for group in groups], None, totals.sessions)


def _with_rates(group: FailureGroup, totals: Totals) -> FailureGroup:
    chances = totals.follow_ups if group.kind == CORRECTION else totals.shell_calls
    return msgspec.structs.replace(
        group,
        out_of=chances.total(),
        rate=group.count / chances.total(),
        session_rate=group.sessions / totals.sessions,
        model_rates={
            name: ModelRate(count, chances[name], count / chances[name])
            for name, count in group.models.items()
        },
    )


def _shell_groups(calls: list[tuple[Event, str | None]], home: Home) -> Iterable[FailureGroup]:
    lines = error_lines([call for call, _ in calls], home.config.shell)
    found: dict[tuple[str, str], list[Example]] = defaultdict(list)
    reasons: dict[tuple[str, str], Counter[str | None]] = defaultdict(Counter)
    patterns = {line: normalised(line) for line in set(lines)}
    for (call, fix), line in zip(calls, lines, strict=True):
        key = (call.verdict or "", patterns[line] or f"(no output: {call.reason})")
        found[key].append(_example(call, line, call.tool_input, fix))
        reasons[key][call.reason] += 1
    return (_group(*key, found[key], reasons[key].most_common(1)[0][0]) for key in found)


def _correction_groups(
    corrections: list[Example], home: Home, limit: int
) -> Iterable[FailureGroup]:
    """Pushback of a known kind by its instruction; the rest by the meaning of its gist."""
    known: dict[str, list[Example]] = defaultdict(list)
    others: dict[str, list[Example]] = defaultdict(list)
    instructions = {text: known_instruction(text) for text in {each.text for each in corrections}}
    for example in corrections:
        if instruction := instructions[example.text]:
            known[instruction].append(example)
        else:
            others[stated_rule(example.text) or example.text].append(example)
    for instruction, examples in known.items():
        examples.sort(key=lambda each: len(each.text))
        typical = Counter(each.text for each in examples).most_common(1)[0][0]
        yield _group(CORRECTION, typical, examples, None, instruction)
    classifier = Classifier(home.config.intent, home.cache_dir)
    counts = Counter({gist: len(examples) for gist, examples in others.items()})
    found: dict[str, list[Example]] = defaultdict(list)
    for gist, central in central_texts(counts, classifier, limit).items():
        found[central] += others[gist]
    for gist, examples in found.items():
        typical, rule = others[gist][0].text, stated_rule(gist)
        # Said once, "don't touch that file" may be meant for one task only.
        is_lasting = rule and (is_standing_rule(rule) or len({e.session_id for e in examples}) > 1)
        yield _group(CORRECTION, typical, examples, None, rule if is_lasting else None)


def _example(
    event: Event, text: str, command: str | None = None, fixed_by: str | None = None
) -> Example:
    command, fixed_by = (each and _short(each) for each in (command, fixed_by))
    return Example(
        event.day, event.session_id, event.event_id, event.model, _short(text), command, fixed_by
    )


def _short(text: str) -> str:
    """The text without its middle, since a command's end is often what was fixed."""
    half = _MAX_CHARACTERS // 2
    return text if len(text) <= _MAX_CHARACTERS else f"{text[:half]} … {text[-half:]}"


def _group(
    kind: str,
    pattern: str,
    found: list[Example],
    reason: str | None,
    instruction: str | None = None,
) -> FailureGroup:
    distinct: dict[str, Example] = {}
    # Fixes that changed the command teach the most.
    for example in sorted(
        found, key=lambda each: (each.fixed_by is None, each.fixed_by == each.command)
    ):
        distinct.setdefault(example.command or example.text, example)
    sessions = Counter(each.session_id for each in found)
    return FailureGroup(
        kind=kind,
        reason=reason,
        pattern=pattern,
        count=len(found),
        sessions=len(sessions),
        fixed=None if kind == CORRECTION else sum(each.fixed_by is not None for each in found),
        models=dict(Counter(each.model or UNNAMED for each in found).most_common()),
        first_day=min(each.day for each in found),
        last_day=max(each.day for each in found),
        examples=list(distinct.values())[:_EXAMPLES],
        instruction=instruction,
        session_ids=tuple(name for name, _ in sessions.most_common()),
    )
