"""Stretches of a sitting in which a model went wrong and then got it right."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from netlift.core.intents import PUSHBACK
from netlift.failures.fixes import find_fix
from netlift.failures.sittings import Event

CORRECTION, RECOVERY = "correction", "recovery"
_PUSHBACK_FEEDBACK = ("down", "interrupt", "reject", "retry")


@dataclass(frozen=True)
class Episode:
    kind: str
    # The correction, or the failed call.
    trigger: Event
    # From the request to the trigger, inclusive.
    before: Sequence[Event]
    after: Sequence[Event]
    rejected: Event | None
    chosen: Event
    # For a correction: `confirm` or `request`.
    accepted_by: str | None = None


@dataclass
class _Exchange:
    """What the person said, and the main agent's work on it."""

    said: list[Event] = field(default_factory=list)
    work: list[Event] = field(default_factory=list)

    @property
    def prompts(self) -> list[Event]:
        return [event for event in self.said if event.role == "user"]

    @property
    def answer(self) -> Event | None:
        last = self.work[-1] if self.work else None
        return last if last and last.role == "assistant" else None

    @property
    def reaction(self) -> str | None:
        """`pushback`, `confirm` or `request`, on the exchange before. A thumb outranks words."""
        for event in reversed(self.said):
            if event.feedback in ("up", "down"):
                return "confirm" if event.feedback == "up" else "pushback"
        if any(e.intent in PUSHBACK or e.feedback in _PUSHBACK_FEEDBACK for e in self.said):
            return "pushback"
        return next((e.intent for e in self.said if e.intent in ("confirm", "request")), None)


def corrections(sitting: Sequence[Event]) -> Iterator[Episode]:
    """Each correction in words whose answer the person then accepted."""
    exchanges = _exchanges(sitting)
    task_start = 0
    for at, exchange in enumerate(exchanges[:-1]):
        if exchange.reaction in ("confirm", "request"):
            task_start = at
        correction = next((e for e in exchange.prompts if e.intent in PUSHBACK), None)
        accepted_by = exchanges[at + 1].reaction
        if not (at and correction and exchange.answer and exchange.reaction == "pushback"):
            continue
        if accepted_by in ("confirm", "request") and exchanges[task_start].prompts:
            earlier = (e for each in exchanges[task_start:at] for e in (*each.prompts, *each.work))
            before = [*earlier, *exchange.prompts]
            after, rejected, chosen = exchange.work, exchanges[at - 1].answer, exchange.answer
            yield Episode(CORRECTION, correction, before, after, rejected, chosen, accepted_by)


def recoveries(sitting: Sequence[Event]) -> Iterator[Episode]:
    """Each of the main agent's shell mistakes that it fixed with another command."""
    request, used = None, set()
    for at, event in enumerate(sitting):
        if event.role == "user" and (request is None or event.intent == "request"):
            request = at
        if event.verdict != "model_error" or event.agent_id is not None or request is None:
            continue
        fixed_at = find_fix(sitting, at)
        # Several tries at one command are one episode.
        if fixed_at is None or fixed_at in used:
            continue
        used.add(fixed_at)
        fix = sitting[fixed_at]
        if fix.tool_input != event.tool_input:
            # The work between may be hours of other things.
            prompts = [each for each in sitting[request:at] if each.role == "user"]
            after = [each for each in sitting[at + 1 : fixed_at + 1] if _is_work(each)]
            yield Episode(RECOVERY, event, [*prompts, event], after, event, fix)


def _is_work(event: Event) -> bool:
    is_message = event.role == "assistant" and bool(event.text)
    return event.agent_id is None and (is_message or event.role == "tool")


def _exchanges(sitting: Sequence[Event]) -> list[_Exchange]:
    exchanges = [_Exchange()]
    for event in sitting:
        if event.is_human:
            if exchanges[-1].work:
                exchanges.append(_Exchange())
            exchanges[-1].said.append(event)
        elif _is_work(event):
            exchanges[-1].work.append(event)
    return exchanges
