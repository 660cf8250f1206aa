-- One row per day, model, sort of task and metric, with the sums behind a weighted mean.
with measures as (
    select
        day,
        model,
        task_type,
        task_kind,
        sampling_weight,
        unnest([
            { 'metric': 'task_success', 'value': task_success },
            { 'metric': 'first_pass', 'value': first_pass },
            { 'metric': 'steerability', 'value': steerability },
            { 'metric': 'shell_reliability', 'value': shell_reliability }
        ]) as measure
    from segments
    where day between $first and $last and classifier_version = $classifier_version
)

select
    day,
    model,
    task_type,
    task_kind,
    measure['metric'] as metric,
    count(*) as n,
    sum(sampling_weight) as weight,
    sum(sampling_weight * measure['value']) as total
from measures
where model is not null and measure['value'] is not null
group by day, model, task_type, task_kind, metric
order by day, model, task_type, task_kind, metric
