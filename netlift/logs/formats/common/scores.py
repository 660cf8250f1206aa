"""Ratings and results that are attached to traces, or that name a trace logged elsewhere."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from netlift.logs.event import Event
from netlift.logs.formats.common.conversation import Conversation
from netlift.logs.formats.common.outcomes import outcome_of, thumbs_rating
from netlift.logs.ids import stable_id
from netlift.logs.links import LinkKind


@dataclass(slots=True)
class Score:
    id: str
    name: str
    value: Any
    label: str | None = None
    comment: str | None = None
    time: datetime | None = None
    # What it is about. With none of these, it is about the session as it stood at `time`.
    trace_id: str | None = None
    span_id: str | None = None
    response_id: str | None = None


def add_score(session: Conversation, score: Score, time: datetime | None) -> None:
    """Adds a thumb or an outcome. Scores of other kinds add nothing."""
    if feedback := thumbs_rating(score.name, score.label) or thumbs_rating(score.name, score.value):
        session.add_feedback(feedback, score.id, time, score.comment)
    elif (outcome := outcome_of({score.name.lower(): score.value})) is not None:
        session.add("system", stable_id(score.id), time).outcome = outcome


def detached_scores(scores: Iterable[Score], session_id: str | None, harness: str) -> list[Event]:
    """The scores, each with the links by which the index moves it to the reply that it rates."""
    events: list[Event] = []
    for score in scores:
        session = Conversation(harness)
        add_score(session, score, score.time)
        if not session.events:
            continue
        if score.response_id:
            session.add_link(LinkKind.RATES_REPLY, ("response", score.response_id), score.time)
        if score.trace_id and score.span_id:
            name = ("span", score.trace_id, score.span_id)
            session.add_link(LinkKind.RATES_REPLY, name, score.time)
        if score.trace_id:
            session.add_link(LinkKind.RATES_TRACE, ("trace", score.trace_id), score.time)
        events += session.finish(session_id or score.trace_id or score.id)
    return events
