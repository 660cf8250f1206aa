-- One row per shell call, placed in its reply and given to the model that made it.
select
    events.event_number,
    events.day,
    events.event_id,
    events.session_id,
    events.sitting_id,
    timeline.sitting,
    timeline.reply_number,
    timeline.segment_id,
    events.timestamp,
    timeline.model,
    events.agent_id,
    events.exit_code
from timeline
inner join events on timeline.event_number = events.event_number
where events.is_shell
order by events.event_number
