-- One row per stored copy of an event, for the sessions whose index must be worked out again.
with chosen as (
    select
        piece,
        piece_row,
        file_id,
        source,
        namespace,
        is_namespace_named,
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
    from desensitized_events
    where session_id in (select affected.session_id from affected)
)

select
    *,
    -- A UUID, a long hash or a long random token needs no namespace.
    regexp_matches(logged_session_id, '[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}')
    or regexp_matches(logged_session_id, '[0-9A-Za-z]{24}')
    and regexp_matches(logged_session_id, '([0-9]+[A-Za-z]+){3}') as has_unique_id
from chosen
