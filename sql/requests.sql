-- One row per reply that a request followed, with the prompts that make up that request.
select
    timeline.sitting,
    timeline.reply_number,
    list(timeline.event_number order by timeline.event_number) as opener_events
from timeline
inner join events on timeline.event_number = events.event_number
inner join effects on timeline.event_number = effects.event_number
-- A hand-off's text is a model's plan.
where
    events.is_prompt
    and not events.is_handoff
    and (timeline.reply_number = 0 or effects.opens_task)
group by timeline.sitting, timeline.reply_number
