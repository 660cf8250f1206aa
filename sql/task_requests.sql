-- One row per task that a request opened, with the prompts that make up that request.
with beginnings as (
    select
        sitting,
        task_key,
        greatest(min(reply_number), 1) as first_reply
    from replies
    where is_in_task
    group by sitting, task_key
)

select
    beginnings.task_key,
    requests.opener_events
from beginnings
inner join requests
    on beginnings.sitting = requests.sitting and beginnings.first_reply = requests.reply_number + 1
order by beginnings.task_key
