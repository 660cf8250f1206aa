-- One row per task that a request opened, with the prompts that make up that request.
with beginnings as (
    select
        sitting,
        task_number,
        greatest(min(reply_number), 1) as first_reply
    from replies
    where is_in_task
    group by sitting, task_number
)

select
    events.sitting_id || '/t' || beginnings.task_number as task_key,
    list(timeline.event_number order by timeline.event_number) as opener_events
from beginnings
inner join timeline
    on beginnings.sitting = timeline.sitting and beginnings.first_reply = timeline.reply_number + 1
inner join events on timeline.event_number = events.event_number
inner join effects on timeline.event_number = effects.event_number
-- A hand-off's text is a model's plan.
where
    events.is_prompt
    and not events.is_handoff
    and (timeline.reply_number = 0 or effects.opens_task)
group by events.sitting_id, beginnings.task_number
order by task_key
