"""The task folders of Cline 3, Roo Code and Kilo Code.

`api_conversation_history.json` holds the conversation. The files beside it, which are read as its
parts, add times, tokens and the model.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime

from netlift.logs.errors import UnreadableLog
from netlift.logs.event import Event, LogFormat
from netlift.logs.formats.cline_requests import Request, read_requests
from netlift.logs.formats.common.cline_messages import environment_of, is_task, read_cline_message
from netlift.logs.formats.common.conversation import (
    Conversation,
    content_of,
    record_usage,
    run_id,
)
from netlift.logs.formats.common.messages import Message
from netlift.logs.formats.common.usage import usage_excluding_cache
from netlift.logs.ids import Occurrences, stable_id
from netlift.logs.json_values import as_integer, as_name, as_object, as_text, at, objects
from netlift.logs.log_input import LogInput, Record
from netlift.logs.values import parse_time

_NAME = "cline"
_MODEL = re.compile(r"^<model>(.{1,200})</model>$", re.MULTILINE)
_FOLDER = re.compile(r"^# Current Work(?:ing|space) Directory \((.{1,500})\) Files$", re.MULTILINE)


def _detect(record: Record) -> bool:
    return _is_shown(record) or (is_task(record) and record.keys() <= {"role", "content", "ts"})


def _is_shown(record: Record) -> bool:
    """Whether a record is of `ui_messages.json`."""
    return record.get("type") in ("say", "ask") and record["type"] in record and "ts" in record


@dataclass
class _Folder:
    history: list[Record] = field(default_factory=list)
    shown: list[Record] = field(default_factory=list)
    # Those of `task_metadata.json` and `history_item.json`.
    facts: Record = field(default_factory=dict)


def _read(log: LogInput) -> Iterator[Event]:
    folders, document = [_Folder()], None
    for record in log.records():
        if _is_shown(record):
            folders[-1].shown.append(record)
        elif "role" in record or record.get("type") == "reasoning":
            # Histories may be joined in one file, as a list on each line.
            if folders[-1].history and document != log.document and _opens_task(record):
                folders.append(_Folder())
            folders[-1].history.append(record)
            document = log.document
        elif "files_in_context" in record or "model_usage" in record or "task" in record:
            folders[-1].facts |= record
        else:
            log.skip_unknown(record.get("type"))
    if not folders[0].history:
        raise UnreadableLog(
            "it is the ui_messages.json of Cline or a fork; name the task's folder, "
            "with api_conversation_history.json in it"
        )
    for folder in folders:
        with log.rejecting_on_error():
            yield from _Task(folder, log.file.path).read()


def _opens_task(item: Record) -> bool:
    return any(
        as_text(part.get("text")).startswith("<task>") for part in objects(item.get("content"))
    )


class _Task(Conversation):
    def __init__(self, folder: _Folder, path: str) -> None:
        self._opening = environment_of(folder.history[0])
        # Nothing in its files tells Kilo Code from Roo Code.
        is_fork = "\n<slug>" in self._opening
        super().__init__(("kilo-code" if "kilocode" in path else "roo-code") if is_fork else _NAME)
        self._folder = folder
        self._requests, self._other_calls = read_requests(folder.shown, is_fork=is_fork)
        self._ids = Occurrences()
        self._model: str | None = None

    def read(self) -> list[Event]:
        history, matches = self._folder.history, self._matched_requests()
        messages = []
        for number, item in enumerate(history):
            if found := _MODEL.search(environment_of(item)):
                self._model = found[1]
            message = read_cline_message(item) if "role" in item else None
            if message is None:
                continue
            message.time = parse_time(item.get("ts"))
            if item.get("isSummary") or item.get("isTruncationMarker"):
                continue
            if message.role == "assistant":
                self._add_assistant(item, message, matches.get(number))
            else:
                self._add_user(message, matches.get(number + 1), is_first=number == 0)
            messages.append(message)
        self._add_unmatched({id(request) for request in matches.values()})
        folder = _FOLDER.search(self._opening)
        began = at(next(iter(self._folder.shown), history[0]), "ts")
        session_id = stable_id(_NAME, began, messages[:1] and messages[0].text)
        return self.finish(
            session_id if began else run_id(messages), project=folder[1] if folder else None
        )

    def _matched_requests(self) -> dict[int, Request]:
        """The request that gave each reply, by the reply's place in the history."""
        history, requests = self._folder.history, self._requests
        starts = [request.start for request in requests]
        by_place = {request.reply_place: request for request in requests}
        replies = [
            (number, parse_time(item.get("ts")))
            for number, item in enumerate(history)
            if item.get("role") == "assistant" and not item.get("isSummary")
        ]
        matches: dict[int, Request] = {}
        for order, (number, time) in enumerate(replies):
            if time:
                found = requests[place - 1] if (place := bisect_right(starts, time)) else None
            elif None in by_place:
                found = requests[order] if order < len(requests) else None
            else:
                found = by_place.get(number)
            if found and found is not next(reversed(matches.values()), None):
                matches[number] = found
        return matches

    def _add_user(self, message: Message, request: Request | None, *, is_first: bool) -> None:
        message.time = request.start if request else message.time
        for result in message.results:
            self.add_result(result)
        # A subtask's request is written by the model that began it.
        is_typed = not (is_first and self._folder.facts.get("parentTaskId"))
        self.add_prompt(message, self._ids.numbered_id(message.text), may_be_typed=is_typed)

    def _add_assistant(self, item: Record, reply: Message, request: Request | None) -> None:
        key = stable_id(request.start) if request else self._ids.numbered_id(content_of(reply))
        reply.time = reply.time or (request.end if request else None)
        named = as_name(at(item, "modelInfo", "modelId")) or (request.model if request else None)
        reply.model = self._model = named or self._model_at(reply.time)
        # The history adds cache writes to cache reads.
        used = as_object(at(item, "metrics", "tokens"))
        usage = usage_excluding_cache(
            used.get("prompt"), used.get("completion"), used.get("cached"), None
        )
        # Tokens stand on an event with the request's id, as they do before its reply is saved.
        said = replace(reply, calls=[], usage=request.usage if request else usage)
        self.add_reply(said, key)
        self.add_reply(replace(reply, text=""), key)
        if reply.feedback:
            self.add_feedback(reply.feedback, key, reply.time)

    def _model_at(self, time: datetime | None) -> str | None:
        """The model that `task_metadata.json` names for a time, else the last one named."""
        chosen = [
            as_name(change.get("model_id"))
            for change in objects(self._folder.facts.get("model_usage"))
            if time and (as_integer(change.get("ts")) or 0) <= time.timestamp() * 1000
        ]
        return chosen[-1] if chosen else self._model

    def _add_unmatched(self, matched: set[int]) -> None:
        """Adds the tokens of failed attempts, subagents and work that was rolled back."""
        replies = [event for event in self.events if event.model_raw and event.timestamp]
        times = [event.timestamp for event in replies if event.timestamp]
        for request in (*self._requests, *self._other_calls):
            if id(request) in matched or not any(request.usage):
                continue
            event = self.add("system", stable_id(request.start), request.start)
            before = replies[max(bisect_right(times, request.start) - 1, 0)] if replies else None
            event.model_raw = request.model or (before.model_raw if before else None)
            event.agent_id = "background"
            record_usage(event, request.usage)


FORMAT = LogFormat(_NAME, _detect, _read)
