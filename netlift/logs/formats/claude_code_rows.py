"""The fields of Claude Code's rows that matter. msgspec skips the rest without building it."""

from typing import Any

import msgspec


class Block(msgspec.Struct, gc=False):
    type: str = ""
    text: str | None = None
    id: str | None = None
    name: str | None = None
    input: Any = None
    tool_use_id: str | None = None
    content: Any = None
    is_error: bool | None = None


class Usage(msgspec.Struct, gc=False):
    input_tokens: Any = None
    output_tokens: Any = None
    cache_read_input_tokens: Any = None
    cache_creation_input_tokens: Any = None


class Message(msgspec.Struct, gc=False):
    id: str | None = None
    model: str | None = None
    content: str | list[Block | str] | None = None
    usage: Usage | None = None
    stop_reason: str | None = None


class CallDetails(msgspec.Struct, gc=False, rename="camel"):
    interrupted: Any = None
    background_task_id: Any = None
    return_code_interpretation: Any = None


class Attachment(msgspec.Struct, gc=False, rename="camel"):
    type: str = ""
    command_mode: str | None = None
    prompt: Any = None
    origin: Any = None
    is_meta: bool | None = None


class Row(msgspec.Struct, gc=False, rename="camel"):
    type: str
    uuid: str | None = None
    parent_uuid: str | None = None
    session_id: str | None = None
    timestamp: Any = None
    cwd: str | None = None
    agent_id: str | None = None
    request_id: str | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    prompt_source: Any = None
    origin: Any = None
    subtype: Any = None
    source_tool_use_id: Any = msgspec.field(default=None, name="sourceToolUseID")
    interrupted_by_shutdown: Any = None
    tool_denial_kind: Any = None
    forked_from: Any = None
    message: Message | str | None = None
    tool_use_result: CallDetails | str | list[Any] | float | bool | None = None
    attachment: Attachment | None = None
    operation: str | None = None
    content: Any = None
