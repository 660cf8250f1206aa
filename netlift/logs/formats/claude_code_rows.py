"""The fields of Claude Code's rows that matter. msgspec skips the rest without building it."""

from typing import Any

import msgspec

# The first line holds the conversation. The others are known to hold no turn and no call.
ROW_TYPES = frozenset(
    {"user", "assistant", "system", "attachment", "queue-operation", "progress"}
    | {"summary", "custom-title", "ai-title", "last-prompt", "task-summary", "tag", "pr-link"}
    | {"agent-name", "agent-color", "agent-setting", "mode", "permission-mode", "worktree-state"}
    | {"file-history-snapshot", "file-history-delta", "attribution-snapshot", "bridge-session"}
    | {"content-replacement", "atis-latch", "tools-used", "memory-mode", "relocated", "cost-state"}
    | {"api-request", "api-request-blob", "api-request-route", "api-request-shape", "derived-from"}
    | {"history-suppression", "hybrid-organization", "session-owner", "isolation-latch"}
    | {"ended-by-model", "data-flow-records", "data-flow-incomplete", "curious-sprout"}
)
BLOCK_TYPES = frozenset(
    {"text", "tool_use", "tool_result", "image", "document", "thinking", "redacted_thinking"}
    | {"server_tool_use", "advisor_tool_result", "tool_search_tool_result", "compaction"}
    | {"web_search_tool_result", "web_fetch_tool_result", "fallback"}
)


class Block(msgspec.Struct, gc=False):
    type: str = ""
    text: str | None = None
    id: str | None = None
    name: str | None = None
    input: Any = None
    tool_use_id: str | None = None
    content: Any = None
    is_error: bool | None = None


class CacheWrites(msgspec.Struct, gc=False):
    ephemeral_1h_input_tokens: Any = None


class Usage(msgspec.Struct, gc=False):
    """The tokens of a call, or of one of its `iterations`, which also have a type."""

    input_tokens: Any = None
    output_tokens: Any = None
    cache_read_input_tokens: Any = None
    cache_creation_input_tokens: Any = None
    cache_creation: CacheWrites | str | float | None = None
    iterations: "list[Usage] | str | float | None" = None
    type: str | None = None
    model: str | None = None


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
    # Of a subagent that has finished. `usage` is that of its last call alone.
    agent_id: Any = None
    resolved_model: Any = None
    usage: Any = None


class Attachment(msgspec.Struct, gc=False, rename="camel"):
    type: str = ""
    command_mode: str | None = None
    prompt: Any = None
    origin: Any = None
    is_meta: bool | None = None


class Progress(msgspec.Struct, gc=False, rename="camel"):
    agent_id: Any = None
    message: "Row | str | list[Any] | None" = None


class Row(msgspec.Struct, gc=False, rename="camel"):
    type: str
    uuid: str | None = None
    parent_uuid: str | None = None
    session_id: str | None = None
    timestamp: Any = None
    cwd: str | None = None
    git_branch: Any = None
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
    data: Progress | str | list[Any] | float | bool | None = None
    operation: str | None = None
    content: Any = None
