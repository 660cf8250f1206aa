-- One row per copy of an event, with the session that it was found in and its id there.
-- Only sessions with a gap to fill go through the windows, which are slow.
with gaps as (
    select
        logged_session_id,
        count(timestamp) between 1 and count(*) - 1 as lacks_times,
        count(turn_index) between 1 and count(*) - 1 as lacks_turns
    from copies
    group by logged_session_id
),

-- An undated event of a dated session takes its neighbour's time.
filled_times as (
    select
        copies.piece,
        copies.piece_row,
        coalesce(
            last_value(copies.timestamp ignore nulls) over in_session,
            min(copies.timestamp) over (partition by logged_sessions.session_id)
        ) as timestamp
    from copies
    inner join logged_sessions
        on
            copies.file_id = logged_sessions.file_id
            and copies.logged_session_id = logged_sessions.logged_session_id
    where
        copies.logged_session_id in (
            select gaps.logged_session_id from gaps
            where gaps.lacks_times
        )
    window in_session as (
        partition by logged_sessions.session_id
        order by copies.source, copies.position, copies.first_seen_at
        rows unbounded preceding
    )
),

-- An unnumbered event stays with the turn that it follows.
filled_turns as (
    select
        piece,
        piece_row,
        last_value(turn_index ignore nulls) over (
            partition by file_id, logged_session_id order by position
        ) as turn_index
    from copies
    where
        logged_session_id in (
            select gaps.logged_session_id from gaps
            where gaps.lacks_turns
        )
)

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
    coalesce(copies.timestamp, filled_times.timestamp) as timestamp,
    coalesce(copies.turn_index, filled_turns.turn_index) as turn_index
from copies
inner join logged_sessions
    on
        copies.file_id = logged_sessions.file_id
        and copies.logged_session_id = logged_sessions.logged_session_id
left join filled_times
    on copies.piece = filled_times.piece and copies.piece_row = filled_times.piece_row
left join filled_turns
    on copies.piece = filled_turns.piece and copies.piece_row = filled_turns.piece_row
