"""The fields of a Codex rollout that matter, and where a fork's copied history ends."""

import re
from datetime import timedelta
from typing import Any

import msgspec

from netlift.logs.json_values import as_object, at
from netlift.logs.values import parse_time, text_of

_SPAWN_NOTICE = "You are the newly spawned agent"
_UUID7 = re.compile(r"([0-9a-f]{8}-[0-9a-f]{4})-7")
# Copied rows are written in one burst.
_LONGEST_COPY_PAUSE = timedelta(seconds=1)

# The types of row, response item and interface event that are known to add nothing to those read.
_PASSED_OVER = {
    None: frozenset(
        {"world_state", "dynamic_tools_updated", "security_risk_score", "id_allocation"}
        | {"inter_agent_communication", "inter_agent_communication_metadata", "realtime_item"}
        | {"session_state", "reasoning", None}
    ),
    "response_item": frozenset(
        {"reasoning", "ghost_snapshot", "additional_tools", "agent_message", "compaction"}
        | {"compaction_summary", "context_compaction", "configuration_update"}
        | {"image_generation_call"}
    ),
    "event_msg": frozenset(
        {"agent_message", "agent_reasoning", "agent_reasoning_raw_content", "item_completed"}
        | {"context_compacted", "thread_name_updated", "thread_goal_updated", "error"}
        | {"thread_rolled_back", "undo_completed", "entered_review_mode", "exited_review_mode"}
        | {"patch_apply_end", "mcp_tool_call_end", "web_search_end", "image_generation_end"}
        | {"view_image_tool_call", "dynamic_tool_call_request", "dynamic_tool_call_response"}
        | {"collab_agent_spawn_end", "collab_agent_interaction_end", "collab_waiting_end"}
        | {"collab_close_end", "collab_resume_end", "sub_agent_activity", "guardian_assessment"}
        | {"turn_aborted"}
    ),
}


class Usage(msgspec.Struct, gc=False):
    input_tokens: Any = None
    cached_input_tokens: Any = None
    cache_write_input_tokens: Any = None
    output_tokens: Any = None


class TokenInfo(msgspec.Struct, gc=False):
    last_token_usage: Usage | None = None
    total_token_usage: Usage | None = None


class Item(msgspec.Struct, gc=False):
    """A payload. Each type fills a few of these."""

    type: str | None = None
    id: Any = None
    role: str | None = None
    content: Any = None
    message: Any = None
    name: str | None = None
    call_id: str | None = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: Any = None
    status: Any = None
    exit_code: int | None = None
    aggregated_output: str | None = None
    item: Any = None
    info: TokenInfo | None = None
    reason: Any = None
    turn_id: str | None = None
    model: str | None = None
    effort: Any = None
    cwd: Any = None
    git: Any = None
    source: Any = None
    forked_from_id: str | None = None
    parent_thread_id: str | None = None
    session_id: Any = None
    thread_source: Any = None
    subagent_history_start_ordinal: int | None = None
    history_base: Any = None
    thread_settings: Any = None
    usage: Usage | None = None
    response_id: str | None = None
    command: Any = None


class Row(Item, gc=False):
    """An envelope; in the layout used until September 2025, the item itself."""

    timestamp: Any = None
    ordinal: int | None = None
    payload: Item | None = None
    record_type: str | None = None


def unknown_type(row: Row) -> str | None:
    """The type of a row that no rule read; None if it is one of those that hold nothing new."""
    if row.payload and row.type in ("response_item", "event_msg"):
        is_known = row.payload.type in _PASSED_OVER[row.type]
        return None if is_known else f"{row.type}/{row.payload.type}"
    return None if row.type in _PASSED_OVER[None] else row.type


def thread_of(meta: Item) -> str:
    """The session of a main agent's file. After an undo, that may be a page with its own id."""
    is_page = meta.history_base and meta.session_id not in (None, "", meta.forked_from_id)
    return str(meta.session_id if is_page else meta.id or "")


def prompt_event(item: Item) -> str | None:
    """The text of an interface event that records a prompt; None for any other item."""
    if item.type == "user_message":
        return text_of(item.message)
    is_prompt = item.type == "item_completed" and at(item.item, "type") == "UserMessage"
    return text_of(item.item["content"]) if is_prompt and item.item.get("content") else None


def is_subagent(meta: Item) -> bool:
    return meta.thread_source == "subagent" or "subagent" in as_object(meta.source)


def parent_of_subagent(meta: Item) -> str | None:
    if isinstance(meta.session_id, str) and meta.session_id != meta.id:
        return meta.session_id
    spawn = at(meta.source, "subagent", "thread_spawn", "parent_thread_id")
    return meta.parent_thread_id or (spawn if isinstance(spawn, str) else meta.forked_from_id)


def copied_rows(rows: list[Row], meta: Item) -> int:
    """How many of a file's first rows are history that a fork copied from its parent."""
    if (start := meta.subagent_history_start_ordinal) is not None:
        return sum((row.ordinal or index) < start for index, row in enumerate(rows))
    has_parent_meta = any(
        row.type == "session_meta" and row.payload and row.payload.id != meta.id for row in rows[:3]
    )
    if not has_parent_meta and not meta.forked_from_id:
        return 0
    # Version 7 ids begin with their time, which copying does not change.
    forked_at = _UUID7.match(str(meta.id))
    notice = 0
    for index, row in enumerate(rows):
        item = row.payload or row
        turn = _UUID7.match(item.turn_id or "")
        if forked_at and turn and turn[1] >= forked_at[1]:
            return notice or min(index, _first_pause(rows))
        if _SPAWN_NOTICE in text_of(item.output)[:200]:
            notice = index + 1
    return notice or (_first_pause(rows) if has_parent_meta else 0)


def _first_pause(rows: list[Row]) -> int:
    times = [parse_time(row.timestamp) for row in rows]
    for index in range(2, len(rows)):
        before, after = times[index - 1], times[index]
        if before and after and after - before > _LONGEST_COPY_PAUSE:
            return index
    return len(rows)
