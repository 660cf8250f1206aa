-- One row per copy of an event in a batch of sessions, with hashes of its content. These leave
-- out what two exports of one event may differ in: its id, its results and parts of a second.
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
    coalesce(text != '', false) as has_text,
    harness is not null
    and regexp_full_match(event_id, '(otel-(span-)?)?[0-9a-f]{32}') as has_reader_id,
    make_timestamp(epoch_us(timestamp) // 1000000 * 1000000) as logged_at,
    hash(role, replace(concat(feedback, text, tool_input), chr(13), '')) as words_hash,
    hash(words_hash, logged_at, model_raw, tool_name, agent_id) as content_hash
from batch_events
where session_id in (select batch_sessions.session_id from batch_sessions)
