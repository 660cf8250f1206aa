"""The draws that netlift launch and netlift assign record. Each is stored as one link."""

import hashlib
from collections.abc import Iterator

import msgspec

from netlift.core.draws import Draw
from netlift.logs.event import Event, LogFormat
from netlift.logs.json_text import to_json
from netlift.logs.links import LinkKind
from netlift.logs.log_input import LogInput, Record

_ATTRIBUTES = (
    *("experiment", "version", "unit", "kind", "arm", "model_propensity", "harness"),
    *("passes_id", "all_pass_ids"),
)


def _detect(record: Record) -> bool:
    return "netlift_draw" in record


def _read(log: LogInput) -> Iterator[Event]:
    for record in log.records():
        try:
            yield _event(msgspec.convert(record, Draw))
        except msgspec.ValidationError:
            log.reject("the draw is damaged, or is from a later netlift")


def _event(draw: Draw) -> Event:
    facts = {name: getattr(draw, name) for name in _ATTRIBUTES}
    facts["day_number"] = draw.local_day.toordinal()
    if draw.valid_until:
        facts["valid_seconds"] = (draw.valid_until - draw.drawn_at).total_seconds()
    is_key, project = draw.kind == "key", draw.folder
    if project and draw.harness == "gemini-cli":
        project = hashlib.sha256(project.encode()).hexdigest()
    if not is_key:
        # Under these names they are hashed. A login need not be the user that logs go by.
        facts |= {"login": (draw.user or "").casefold(), "cwd": draw.folder}
    return Event(
        "system",
        draw.session_id or draw.draw_id,
        draw.draw_id,
        draw.drawn_at,
        model_raw=draw.model,
        harness=LinkKind.DRAW.value,
        user_id=draw.user if is_key else None,
        project=project,
        propensity=draw.propensity,
        attributes=to_json(facts),
        is_portable=True,
    )


FORMAT = LogFormat("netlift-draws", _detect, _read)
