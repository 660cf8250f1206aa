-- The sessions, not yet affected, that hold a copy of an affected session's event, or that may
-- share a plan with one.
with affected_events as (
    select event_id
    from desensitized_events
    where is_portable and session_id in (select affected.session_id from affected)
),

related as (
    select session_id
    from desensitized_events
    where is_portable and event_id in (select affected_events.event_id from affected_events)
    union
    select unnest([session_id, planning_session_id]) as session_id
    from plan_handoffs
    where
        session_id in (select affected.session_id from affected)
        or planning_session_id in (select affected.session_id from affected)
)

select session_id
from related
where session_id not in (select affected.session_id from affected)
