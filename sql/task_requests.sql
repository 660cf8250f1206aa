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
    requests.opener_events
from beginnings
inner join requests
    on beginnings.sitting = requests.sitting and beginnings.first_reply = requests.reply_number + 1
inner join events on requests.opener_events[1] = events.event_number
order by task_key
