-- One row per copy of an event, with the session that it was found in and its id there.
select
    copies.piece,
    copies.piece_row,
    copies.logged_session_id,
    logged_sessions.session_id,
    logged_sessions.events_in_file,
    copies.source,
    copies.is_portable,
    copies.is_replayed,
    copies.first_seen_at,
    copies.position,
    copies.user_id,
    copies.source_user_id,
    copies.project,
    copies.task_type,
    copies.task_id,
    copies.propensity,
    copies.attributes,
    copies.file_id,
    copies.has_text,
    copies.has_reader_id,
    copies.logged_at,
    copies.words_hash,
    copies.content_hash,
    -- Set by shared_event_ids.sql.
    false as is_renumbered,
    false as is_edit,
    if(
        copies.is_portable,
        copies.logged_event_id,
        logged_sessions.session_id || '/' || copies.logged_event_id
    ) as event_id,
    -- An undated event of a dated session takes its neighbour's time.
    coalesce(
        last_value(copies.timestamp ignore nulls) over in_session,
        min(copies.timestamp) over (partition by logged_sessions.session_id)
    ) as timestamp,
    -- An unnumbered event stays with the turn that it follows.
    last_value(copies.turn_index ignore nulls) over (
        partition by copies.file_id, copies.logged_session_id order by copies.position
    ) as turn_index
from copies
inner join logged_sessions
    on
        copies.file_id = logged_sessions.file_id
        and copies.logged_session_id = logged_sessions.logged_session_id
window in_session as (
    partition by logged_sessions.session_id
    order by copies.source, copies.position, copies.first_seen_at
    rows unbounded preceding
)
