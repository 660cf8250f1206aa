"""A trial as a session in the native log format, redacted before it is written."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

import msgspec
import polars as pl

from netlift.core.processes import CommandResult
from netlift.privacy.clipping import clip
from netlift.privacy.redactor import redact_texts
from netlift.settings.privacy import PrivacySettings
from netlift.shadow.trial import Result, Trial

_KEPT_CHARACTERS = 8000
_Event = dict[str, Any]


def safe_text(raw: str, privacy: PrivacySettings) -> str:
    texts = clip([raw], [_KEPT_CHARACTERS], privacy)[0] if len(raw) > _KEPT_CHARACTERS else [raw]
    return str(redact_texts(pl.Series(texts), privacy).texts.item())


def native_log(session_id: str, trial: Trial, result: Result, privacy: PrivacySettings) -> bytes:
    task = trial.task
    facts = {
        "task_id": task.task_id,
        "task_type": task.task_type,
        "attributes": {
            "harness": "shadow",
            "difficulty": task.difficulty,
            "interventions": bool(task.correction) + bool(task.fault),
        },
    }
    events = [
        {"session_id": session_id, "turn_index": number, **event}
        | {name: safe_text(event[name], privacy) for name in ("text", "stderr") if name in event}
        | ({} if number else facts)
        for number, event in enumerate(_events(trial, result))
    ]
    return msgspec.json.Encoder().encode_lines(events)


def _events(trial: Trial, result: Result) -> Iterator[_Event]:
    task, last = trial.task, result.answers[-1]
    if task.fault:
        yield _note(result.started_at, f"A fault was planted in {', '.join(task.fault)}.")
    yield {"role": "user", "timestamp": result.started_at, "text": task.prompt}
    for answer in result.answers[:-1]:
        yield _answer(trial, answer)
        # As feedback, so that it counts as pushback whatever the classifier would make of it.
        correction = {"role": "feedback", "feedback": "retry", "text": task.correction}
        yield correction | {"timestamp": answer.ended_at}
    yield _answer(trial, last) | {"outcome": float(result.has_passed)}
    if result.is_out_of_time:
        yield _note(last.ended_at, "The time limit ended the run.")
    if check := result.check:
        ending = "ran out of time" if check.status is None else f"exited with {check.status}"
        note = _note(check.ended_at, f"The check {ending}.\n{check.stdout}")
        yield note | {"stderr": check.stderr}


def _answer(trial: Trial, answer: CommandResult) -> _Event:
    return {
        "role": "assistant",
        "timestamp": answer.ended_at,
        "model": trial.model,
        "text": answer.stdout,
        "stderr": answer.stderr,
        "exit_code": answer.status,
        "duration_ms": round(answer.seconds * 1000),
    }


def _note(time: datetime, text: str) -> _Event:
    return {"role": "system", "timestamp": time, "text": text}
