-- One row per day, model and sort of task, with counts that add up over any choice of rows.
with pushed_back as (
    select
        segment_id,
        count(*) as task_count
    from tasks
    where day between $first and $last and pushbacks > 0
    group by segment_id
),

in_period as not materialized (
    select * from segments
    where day between $first and $last and classifier_version = $classifier_version
)

select
    in_period.day,
    in_period.model,
    in_period.task_type,
    in_period.task_kind,
    count(*) as segments,
    sum(in_period.tasks)::bigint as tasks,
    sum(in_period.unjudged_tasks)::bigint as unjudged_tasks,
    coalesce(sum(pushed_back.task_count), 0)::bigint as pushback_tasks,
    sum(in_period.sampling_weight * in_period.tasks) as task_weight,
    coalesce(sum(in_period.sampling_weight * pushed_back.task_count), 0) as pushback_weight,
    sum(in_period.shell_errors_first_try)::bigint as first_try,
    sum(in_period.shell_errors_second_try)::bigint as second_try,
    sum(in_period.shell_errors_later)::bigint as later,
    sum(in_period.shell_errors_abandoned)::bigint as abandoned
from in_period
left join pushed_back on in_period.segment_id = pushed_back.segment_id
group by in_period.day, in_period.model, in_period.task_type, in_period.task_kind
