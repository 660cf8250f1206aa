-- One row per day, model and sort of task, with counts that add up over any choice of rows.
with pushed_back as (
    select
        segment_id,
        count(*) as task_count
    from tasks
    where day between $first and $last and pushbacks > 0
    group by segment_id
)

select
    segments.day,
    segments.model,
    segments.task_type,
    segments.task_kind,
    count(*) as segments,
    sum(segments.tasks)::bigint as tasks,
    sum(segments.unjudged_tasks)::bigint as unjudged_tasks,
    coalesce(sum(pushed_back.task_count), 0)::bigint as pushback_tasks,
    sum(segments.sampling_weight * segments.tasks) as task_weight,
    coalesce(sum(segments.sampling_weight * pushed_back.task_count), 0) as pushback_weight,
    sum(segments.shell_errors_first_try)::bigint as first_try,
    sum(segments.shell_errors_second_try)::bigint as second_try,
    sum(segments.shell_errors_later)::bigint as later,
    sum(segments.shell_errors_abandoned)::bigint as abandoned
from segments
left join pushed_back on segments.segment_id = pushed_back.segment_id
where
    segments.day between $first and $last and segments.classifier_version = $classifier_version
group by segments.day, segments.model, segments.task_type, segments.task_kind
