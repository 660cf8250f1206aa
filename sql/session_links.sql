-- Pairs of affected sessions that share an event. Hashes keep this small; a collision would only
-- link two sessions needlessly.
with portable as not materialized (
    select
        hash(event_id) as event,
        hash(session_id) as session
    from desensitized_events
    where is_portable and session_id in (select affected.session_id from affected)
),

shared_events as (
    select
        event,
        min(session) as least_session
    from portable
    group by event
    having min(session) != max(session)
)

select distinct
    portable.session,
    shared_events.least_session
from portable
inner join shared_events on portable.event = shared_events.event
