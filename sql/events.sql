-- One row per event. Of its copies the fullest wins: a file read while the agent was at work
-- holds a call without its result, or a reply without its final token count.
select
    session_index.day,
    session_index.event_id,
    session_index.session_id,
    session_index.timestamp,
    copy.role,
    copy.text,
    model_names.model,
    copy.model_raw,
    copy.harness,
    copy.agent_id,
    copy.tool_name,
    copy.tool_input,
    copy.is_shell,
    copy.tool_status,
    copy.exit_code,
    copy.stdout,
    copy.stderr,
    copy.feedback,
    copy.outcome,
    copy.input_tokens,
    copy.cached_tokens,
    copy.cache_write_tokens,
    copy.output_tokens,
    copy.duration_ms,
    copy.turn_index,
    session_index.user_id,
    session_index.project,
    session_index.task_type,
    session_index.task_id,
    session_index.propensity,
    session_index.attributes,
    session_index.sitting_id,
    session_index.sitting_number,
    session_index.position,
    session_index.is_undated
from session_index
inner join desensitized_events as copy
    on session_index.piece = copy.piece and session_index.piece_row = copy.piece_row
left join model_names on copy.model_raw = model_names.model_raw
qualify
    row_number() over (
        partition by session_index.event_id
        order by
            copy.is_replayed asc,
            copy.tool_status = 'pending' asc,
            copy.exit_code is null asc,
            copy.outcome is null asc,
            copy.output_tokens desc nulls last,
            copy.input_tokens is null asc,
            length(
                concat(copy.text, copy.tool_input, copy.stdout, copy.stderr, copy.model_raw)
            ) desc,
            copy.source asc,
            copy.first_seen_at desc,
            copy.position asc
    ) = 1
order by session_index.sitting_id, session_index.position
