"""Claude Code transcripts: one row a content block, with results in `user` rows."""

from copy import copy, deepcopy
from dataclasses import dataclass
from typing import Any

import msgspec

from netlift.logs.event import Event, LogFormat, withdrawal
from netlift.logs.formats import claude_code_text as phrases
from netlift.logs.formats import claude_code_usage as tokens
from netlift.logs.formats.claude_code_queue import Queue
from netlift.logs.formats.claude_code_rows import (
    BLOCK_TYPES,
    ROW_TYPES,
    Block,
    CallDetails,
    Message,
    Progress,
    Row,
    Usage,
)
from netlift.logs.formats.common.speakers import is_command, mark_automatic, persons_words
from netlift.logs.formats.common.wrappers import channel_words
from netlift.logs.ids import stable_id
from netlift.logs.json_text import to_json
from netlift.logs.json_values import as_name, at
from netlift.logs.log_input import LogInput, Record
from netlift.logs.values import parse_time, shell_command, text_of

# Begins the id of the event that holds a subagent's last call, as its parent reports it.
SUBAGENT_REPORT = "subagent-report-"
# Begins the id of the event that holds the tokens of a call that the log ends in the middle of.
UNFINISHED_CALL = "unfinished-call-"
_NAME = "claude-code"
_SHELL_TOOLS = ("Bash", "PowerShell")
_PLAN_TOOL = "ExitPlanMode"
_COMMAND_TOOLS = ("Skill", "SlashCommand")
_POLL_TOOLS = ("BashOutput", "TaskOutput")
# Shorter ids are counters, which other sessions use too.
_UNIQUE_ID_LENGTH = 24
_BOOKKEEPING = {
    "summary": "leafUuid",
    "file-history-snapshot": "messageId",
    "queue-operation": "sessionId",
    "permission-mode": "sessionId",
}


def _detect(record: Record) -> bool:
    if "sessionId" in record and "uuid" in record and "type" in record:
        return "parentUuid" in record or isinstance(record.get("message"), dict)
    return _BOOKKEEPING.get(record.get("type", "")) in record


@dataclass(slots=True)
class _Reply:
    """One API call, which is written as several rows."""

    first_row: Row
    message_id: str | None
    model: str | None
    usage: Usage | None = None
    prompt_tokens: int | None = None
    first_event: Event | None = None
    text_event: Event | None = None


class _Transcript:
    def __init__(self, parent: "_Transcript | None" = None) -> None:
        self.events: list[Event] = parent.events if parent else []
        # Reads the subagents' rows that `progress` rows repeat. Their own files outrank these.
        self._echoes = None if parent else _Transcript(self)
        self._subagent_models: dict[str, str | None] = {}
        self._seen_rows: set[str] = set()
        self._replies: dict[str | None, _Reply] = {}
        self._calls: dict[str | None, Event] = {}
        self._polled_tasks: dict[str | None, Any] = {}
        self._background: dict[Any, Event] = {}
        self._inline_agents: dict[str | None, str] = {}
        self._projects: dict[str | None, str | None] = {}
        self._queue = Queue(self.events)
        self._has_just_stopped = False
        self._has_just_denied = False
        # The rows that a timer's prompt, and a command that the model invoked, follow.
        self._timer_row: str | None = None
        self._skill_row: str | None = None
        # Approving a plan with a cleared context is logged as a rejection too. It was a real one
        # only if the person types something before the model goes on.
        self._declined_plan: tuple[Row, Block] | None = None

    def add(self, row: Row, message: Message) -> None:
        if row.type == "progress":
            self._add_progress(row)
            return
        row_id = _row_id(row) if row.uuid else None
        is_repeat = row_id in self._seen_rows
        if row_id:
            self._seen_rows.add(row_id)
        if row.is_sidechain and not row.agent_id:
            # Version 1.0 writes subagents inline: each is one chain of rows.
            row.agent_id = self._inline_agents.get(row.parent_uuid) or row.uuid or "subagent"
            self._inline_agents[row.uuid] = row.agent_id
        if row.type == "assistant":
            self._add_assistant(row, message, is_repeat)
        elif is_repeat:
            return
        elif row.type == "user":
            self._add_user(row, message)
        elif row.type == "queue-operation":
            self._add_queue_operation(row)
        elif row.attachment and row.attachment.type == "queued_command":
            queued = row.attachment
            is_typed = queued.command_mode in ("prompt", None) and not queued.is_meta
            self._add_prompt(row, text_of(queued.prompt), queued.origin, may_be_typed=is_typed)
        elif row.subtype == "scheduled_task_fire":
            self._timer_row = row.uuid

    def copy(self) -> "_Transcript":
        # Events are flat, and by far the most of it, so they are spared the slow walk.
        copied: dict[int, object] = {id(event): copy(event) for event in self.events}
        copied[id(self._seen_rows)] = self._seen_rows.copy()
        return deepcopy(self, copied)

    def finish(self) -> list[Event]:
        if self._echoes:
            self._echoes.finish()
        for reply in self._replies.values():
            if reply.first_event is None and reply.usage:
                # So far it has only thought, and the log may grow.
                reply.first_event = self._emit_wordless(reply, "system")
                reply.first_event.event_id = UNFINISHED_CALL + reply.first_event.event_id
            self._record_usage(reply)
        self._queue.finish()
        return self.events

    def _add_progress(self, row: Row) -> None:
        data = row.data
        if not (isinstance(data, Progress) and isinstance(data.message, Row) and self._echoes):
            return
        echo, message, agent_id = data.message, data.message.message, as_name(data.agent_id)
        # Only a call has an id that is sure to be the same in the subagent's own file.
        blocks = _blocks(message, "tool_use", "tool_result")
        if agent_id and blocks and isinstance(message, Message):
            echo.agent_id, echo.session_id = agent_id, _session_id(row)
            echo.timestamp, message.content = echo.timestamp or row.timestamp, [*blocks]
            self._subagent_models[agent_id] = message.model or self._subagent_models.get(agent_id)
            self._echoes.add(echo, message)

    def _emit(self, row: Row, role: str, part: str | None = None) -> Event:
        row_id, session_id = _row_id(row), _session_id(row)
        event = Event(role, session_id or "", _part_id(row_id, part), parse_time(row.timestamp))
        event.harness, event.agent_id = _NAME, row.agent_id
        event.is_portable = True
        event.is_replayed = session_id != row.session_id or self._echoes is None
        if row.type == "user" and role != "tool":
            event.git_branch = as_name(row.git_branch)
        # The shell may wander, but the project is where the session began.
        if row.cwd:
            event.project = self._projects.setdefault(session_id, row.cwd)
        self.events.append(event)
        if row.forked_from and (original := _original_id(row)) != row_id:
            # The SDK gives a fork's copies new ids, and a fork of that fork names those.
            self.events.append(withdrawal(event))
            event.event_id = _part_id(original, part)
        return event

    def _add_assistant(self, row: Row, message: Message, is_repeat: bool) -> None:
        reply = self._replies.get(row.agent_id)
        prompt_tokens = tokens.first_prompt_tokens(message.usage)
        is_same_call = reply is not None and _continues(reply, row, message, prompt_tokens)
        if is_repeat and not is_same_call:
            return
        if message.model == "<synthetic>":
            self._emit(row, "system").text = _text(message)
            return
        if reply is None or not is_same_call:
            self._close_reply(row.agent_id)
            reply = self._replies[row.agent_id] = _Reply(row, message.id, message.model)
        if message.usage and not (is_repeat and tokens.has_less_output(message.usage, reply.usage)):
            reply.usage, reply.prompt_tokens = message.usage, prompt_tokens
        if text := _text(message):
            self._add_reply_text(row, message, reply, text)
        for block in _blocks(message, "tool_use"):
            self._add_call(row, message, reply, block, is_same_call)
        if row.agent_id is None:
            self._has_just_stopped = self._has_just_denied = False
            self._declined_plan = None
            self._queue.on_reply(is_last=message.stop_reason == "end_turn")

    def _add_reply_text(self, row: Row, message: Message, reply: _Reply, text: str) -> None:
        if reply.text_event is None:
            reply.text_event = self._emit(row, "assistant")
            reply.text_event.model_raw = message.model
            reply.first_event = reply.first_event or reply.text_event
        so_far = reply.text_event.text or ""
        if text.startswith(so_far):
            reply.text_event.text = text
        elif text not in so_far:
            reply.text_event.text = f"{so_far}\n{text}"

    def _add_call(
        self, row: Row, message: Message, reply: _Reply, block: Block, is_same_call: bool
    ) -> None:
        is_unique = block.id is not None and len(block.id) >= _UNIQUE_ID_LENGTH
        call = self._calls.get(block.id)
        if call is None or not (is_unique or is_same_call):
            call = self._emit(row, "tool", None if is_unique else f"call {block.id}")
            if block.id and is_unique:
                call.event_id = block.id
            call.model_raw, call.tool_name, call.tool_status = message.model, block.name, "pending"
            call.is_shell = block.name in _SHELL_TOOLS
            self._calls[block.id] = call
            reply.first_event = reply.first_event or call
        call.tool_input = shell_command(block.input) if call.is_shell else to_json(block.input)
        if block.name in _POLL_TOOLS and isinstance(block.input, dict):
            self._polled_tasks[block.id] = block.input.get("bash_id") or block.input.get("task_id")

    def _close_reply(self, agent_id: str | None) -> None:
        reply = self._replies.pop(agent_id, None)
        if reply is None:
            return
        if reply.first_event is None:
            # It only thought, but its tokens were spent.
            reply.first_event = self._emit_wordless(reply, "assistant")
            # A session that was resumed here ends in this call.
            unfinished = withdrawal(reply.first_event)
            unfinished.event_id = UNFINISHED_CALL + unfinished.event_id
            self.events.append(unfinished)
        self._record_usage(reply)

    def _emit_wordless(self, reply: _Reply, role: str) -> Event:
        event = self._emit(reply.first_row, role)
        event.model_raw = reply.model
        return event

    def _record_usage(self, reply: _Reply) -> None:
        if reply.first_event is None or reply.usage is None:
            return
        own, others = tokens.split_steps(reply.usage)
        tokens.record_usage(reply.first_event, own)
        # An echo lacks the reply's first row, from which these ids come.
        for number, step in enumerate(others if self._echoes else ()):
            event = self._emit(reply.first_row, "system", f"step {number}")
            event.model_raw = step.model or reply.first_event.model_raw
            event.agent_id = tokens.helper_of(step) or event.agent_id
            tokens.record_usage(event, [step])

    def _add_report(self, row: Row, details: CallDetails, call_id: str | None) -> None:
        """Adds the tokens of a subagent's closing call, which no `progress` row repeats."""
        try:
            usage = msgspec.convert(details.usage, Usage)
        except msgspec.ValidationError:
            return
        agent_id = str(details.agent_id)
        event = self._emit(row, "system", "report")
        event.event_id, event.agent_id = SUBAGENT_REPORT + stable_id(agent_id, call_id), agent_id
        event.model_raw = self._subagent_models.get(agent_id) or as_name(details.resolved_model)
        tokens.record_usage(event, tokens.split_steps(usage)[0])

    def _add_user(self, row: Row, message: Message) -> None:
        results = _blocks(message, "tool_result")
        for block in results:
            self._add_result(row, block)
        text = _text(message)
        if text.startswith(phrases.INTERRUPT):
            self._add_interrupt(row)
        elif not results:
            is_typed = not (row.is_meta or row.is_compact_summary or row.prompt_source == "system")
            self._add_prompt(row, text, row.origin, may_be_typed=is_typed)

    def _add_prompt(self, row: Row, text: str, origin: object, *, may_be_typed: bool) -> None:
        kind = at(origin, "kind") or "human"
        may_be_typed = may_be_typed and not row.agent_id
        is_fired = self._is_fired(row, text)
        typed = phrases.typed_part(text) if may_be_typed and kind == "human" else ""
        # A picture with no words is a prompt too.
        is_picture = not text and _blocks(row.message, "image", "document")
        if typed or (may_be_typed and kind == "human" and is_picture):
            self._queue.on_prompt(typed, parse_time(row.timestamp))
            self._add_turn(row, text, None if is_fired else persons_words(typed))
        elif text:
            self._queue.on_injected(text.strip())
            if kind == "channel" and not row.agent_id and (sent := channel_words(text)) is not None:
                self._add_turn(row, text, sent)
                return
            # An "auto-continuation" carries out what the person has just chosen in a dialog.
            is_chosen = may_be_typed and not is_fired and kind in ("human", "auto-continuation")
            self._emit(row, "system").text = text if is_chosen else mark_automatic(text)
            if call := self._background.get(phrases.notified_task(text)):
                phrases.record_background_exit(call, text)

    def _is_fired(self, row: Row, text: str) -> bool:
        """Whether a timer or the model sent a prompt, going by the row that it follows."""
        if row.source_tool_use_id:
            return True
        if row.parent_uuid is None or row.prompt_source in ("typed", "queued"):
            return False
        is_invoked = row.parent_uuid == self._skill_row and is_command(text)
        return is_invoked or row.parent_uuid == self._timer_row

    def _add_turn(self, row: Row, text: str, words: str | None) -> None:
        """Adds a prompt that starts a turn. `words` are the person's; None if a machine sent it."""
        self._close_reply(None)
        if self._declined_plan:
            self._add_rejection(*self._declined_plan, "", is_meant=words is not None)
            self._declined_plan = None
        if words is None:
            self._emit(row, "system").text = text
        else:
            self._emit(row, "user").text = words
        self._has_just_stopped = self._has_just_denied = False

    def _add_interrupt(self, row: Row) -> None:
        # One key press is written as a rejection or a result, then a marker, in each subagent too.
        if not self._has_just_stopped and not row.agent_id:
            self._add_feedback(row, "interrupt", "interrupt", is_meant=not self._has_just_denied)
            self._has_just_stopped = True

    def _add_result(self, row: Row, block: Block) -> None:
        output = text_of(block.content)
        call = self._calls.get(block.tool_use_id)
        is_denied = row.tool_denial_kind not in (None, "interrupted")
        if block.is_error and (words := phrases.rejection_words(output)) is not None:
            if call and call.tool_name == _PLAN_TOOL and not words:
                self._declined_plan = row, block
            else:
                self._add_rejection(row, block, words)
            self._has_just_stopped = True
        elif output.startswith(phrases.INTERRUPT):
            self._add_interrupt(row)
        elif block.is_error and (
            (words := phrases.denial_words(output, row.tool_denial_kind)) is not None
        ):
            self._add_rejection(row, block, words)
            is_denied = self._has_just_denied = True
        if call:
            call.stdout = output
            if block.is_error:
                phrases.record_failure(call, output)
                if is_denied and call.tool_status == "error":
                    call.tool_status = "not_run"
            else:
                self._record_success(call, row.tool_use_result)
                if call.tool_name in _COMMAND_TOOLS:
                    self._skill_row = row.uuid
        details = row.tool_use_result
        if isinstance(details, CallDetails) and details.agent_id and details.usage:
            self._add_report(row, details, block.tool_use_id)
        if polled := self._background.get(str(self._polled_tasks.get(block.tool_use_id))):
            phrases.record_background_exit(polled, output)

    def _add_rejection(self, row: Row, block: Block, words: str, *, is_meant: bool = True) -> None:
        part = f"reject {block.tool_use_id}"
        self._add_feedback(row, "reject", part, is_meant=is_meant).text = words or None

    def _add_feedback(self, row: Row, feedback: str, part: str, *, is_meant: bool) -> Event:
        """Adds a reaction. One that nobody meant is `system`, and replaces any stored copy."""
        event = self._emit(row, "system", part)
        if is_meant and not row.interrupted_by_shutdown:
            event.role, event.feedback = "feedback", feedback
        return event

    def _record_success(self, call: Event, details: object) -> None:
        call.tool_status = "ok"
        if not call.is_shell:
            return
        if not isinstance(details, CallDetails):
            details = CallDetails()
        if details.interrupted:
            call.tool_status = "interrupted"
        elif details.background_task_id or (call.stdout or "").startswith("Command running in b"):
            call.tool_status = "pending"
            self._background[str(details.background_task_id or call.event_id)] = call
        elif not details.return_code_interpretation:
            call.exit_code = 0

    def _add_queue_operation(self, row: Row) -> None:
        text = phrases.typed_part(text_of(row.content))
        if row.operation == "enqueue" and text and not phrases.is_slash_command(text):
            prompt = self._emit(row, "user", f"queued {text}")
            prompt.text = text
            self._queue.add(prompt)
        elif row.operation == "remove":
            self._queue.on_remove()
        elif row.operation == "popAll":
            self._queue.on_recall()


def _row_id(row: Row) -> str:
    if row.uuid and len(row.uuid) >= _UNIQUE_ID_LENGTH:
        return row.uuid
    return stable_id(row.uuid or row.session_id, row.timestamp, row.message, row.attachment)


def _original_id(row: Row) -> str:
    """The id of the row that a fork copied."""
    original = as_name(at(row.forked_from, "messageUuid"))
    return original if original and len(original) >= _UNIQUE_ID_LENGTH else _row_id(row)


def _part_id(row_id: str, part: str | None) -> str:
    return stable_id(row_id, part) if part else row_id


def _session_id(row: Row) -> str | None:
    """The session in which a row was first written."""
    parent = as_name(at(row.forked_from, "sessionId")) if row.forked_from else None
    return parent or row.session_id


def _continues(reply: _Reply, row: Row, message: Message, prompt_tokens: int | None) -> bool:
    """Whether a row belongs to this reply. Some gateways reuse ids, so prompt sizes must agree."""
    if message.id is None:
        return row.uuid == reply.first_row.uuid
    return (
        message.id == reply.message_id
        and row.request_id == reply.first_row.request_id
        and not (prompt_tokens and reply.prompt_tokens and prompt_tokens != reply.prompt_tokens)
    )


def _text(message: Message) -> str:
    if not isinstance(message.content, list):
        return message.content or ""
    texts = [block if isinstance(block, str) else block.text for block in message.content]
    return "\n".join(filter(None, texts))


def _blocks(message: object, *types: str) -> list[Block]:
    if not isinstance(message, Message) or not isinstance(message.content, list):
        return []
    return [block for block in message.content if isinstance(block, Block) and block.type in types]


def _read(log: LogInput) -> list[Event]:
    transcript = log.resume(_Transcript) or _Transcript()
    no_message = Message()
    for row in log.records(Row):
        if row.type not in ("user", "assistant"):
            if row.type not in ROW_TYPES:
                log.skip_unknown(row.type)
            transcript.add(row, no_message)
        elif isinstance(row.message, Message):
            if unknown := _unknown_content(row.message):
                log.skip_unknown(f"{row.type}/{unknown}")
            transcript.add(row, row.message)
        else:
            log.reject("message is missing")
    log.suspend(transcript.copy)
    return transcript.finish()


def _unknown_content(message: Message) -> str | None:
    if not isinstance(message.content, list):
        return "without_content" if message.content is None else None
    for block in message.content:
        if isinstance(block, Block) and block.type not in BLOCK_TYPES and not block.text:
            return block.type
    return None


FORMAT = LogFormat(_NAME, _detect, _read)
