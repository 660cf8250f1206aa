-- One row per copy of an event in a batch of sessions, with a hash of its content.
select
    piece,
    piece_row,
    file_id,
    source,
    namespace,
    is_namespace_named,
    has_unique_id,
    source_user_id,
    session_id as logged_session_id,
    event_id as logged_event_id,
    is_portable,
    is_replayed,
    timestamp,
    first_seen_at,
    turn_index,
    position,
    user_id,
    project,
    task_type,
    task_id,
    propensity,
    attributes,
    hash(event_id, timestamp, role, text, tool_input, model_raw) as content_hash
from batch_events
where session_id in (select batch_sessions.session_id from batch_sessions)
