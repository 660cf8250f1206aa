-- The sessions, not yet affected, that hold a copy of an affected session's event.
with affected_events as (
    select event_id
    from desensitized_events
    where is_portable and session_id in (select affected.session_id from affected)
)

select distinct session_id
from desensitized_events
where
    is_portable
    and event_id in (select affected_events.event_id from affected_events)
    and session_id not in (select affected.session_id from affected)
