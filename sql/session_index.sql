-- One row per stored copy of an event: who owns the event, and in which sitting it falls.
-- Nothing here depends on the order in which the files arrived.
with shared_events as (
    select event_id
    from session_copies
    where is_portable
    group by event_id
    having min(session_id) != max(session_id)
),

-- A resumed session repeats its parent's rows with their times. The parent is the one that
-- first ended or went on alone.
departures as (
    select
        copy.session_id,
        coalesce(
            min(copy.timestamp) filter (shared_events.event_id is null), max(copy.timestamp)
        ) as departed_at
    from session_copies as copy
    left join shared_events on copy.event_id = shared_events.event_id
    group by copy.session_id
),

originals as (
    select
        copy.event_id,
        copy.session_id,
        copy.turn_index,
        copy.source,
        copy.position,
        coalesce(copy.timestamp, copy.first_seen_at) as timestamp,
        copy.timestamp is null as is_undated
    from session_copies as copy
    left join departures on copy.session_id = departures.session_id
    qualify row_number() over (
        partition by copy.event_id
        order by
            copy.is_replayed asc,
            copy.timestamp asc nulls last,
            departures.departed_at asc nulls first,
            copy.session_id asc,
            if(copy.timestamp is null, copy.first_seen_at, null) asc,
            copy.events_in_file desc,
            copy.source asc,
            copy.position asc
    ) = 1
),

gaps as (
    select
        event_id,
        session_id,
        timestamp,
        is_undated,
        row_number() over in_session as event_number,
        coalesce(timestamp - lag(timestamp) over in_session > to_hours($idle_hours), true)
            as starts_sitting
    from originals
    window in_session as (
        partition by session_id
        order by timestamp asc, turn_index asc nulls first, source asc, position asc, event_id asc
    )
),

sittings as (
    select
        event_id,
        session_id,
        timestamp,
        is_undated,
        sum(starts_sitting::bigint) over so_far as sitting_number,
        max(if(starts_sitting, timestamp, null)) over so_far as started_at,
        event_number - max(if(starts_sitting, event_number, null)) over so_far as position
    from gaps
    window so_far as (partition by session_id order by event_number rows unbounded preceding)
)

select
    sittings.started_at::date as day,
    sittings.event_id,
    sittings.session_id,
    sittings.timestamp,
    sittings.session_id || '#' || sittings.sitting_number as sitting_id,
    sittings.sitting_number::bigint as sitting_number,
    sittings.position,
    sittings.is_undated,
    session_facts.user_id,
    session_facts.project,
    session_facts.project_name,
    session_facts.task_type,
    session_facts.task_id,
    session_facts.propensity,
    session_facts.attributes,
    copy.piece,
    copy.piece_row,
    copy.logged_session_id,
    copy.is_renumbered,
    copy.is_edit
from session_copies as copy
inner join sittings on copy.event_id = sittings.event_id
inner join session_facts on sittings.session_id = session_facts.session_id
