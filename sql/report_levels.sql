-- One row per model, metric and day: the model's own level at its usual mix of task types.
-- Each type counts by how far it lies from its own mean, so a day that lacks a type, or has
-- more of a hard one, is not marked down.
with measures as (
    select
        day,
        model,
        task_type,
        sampling_weight,
        unnest([
            { 'metric': 'task_success', 'value': task_success },
            { 'metric': 'first_pass', 'value': first_pass },
            { 'metric': 'steerability', 'value': steerability },
            { 'metric': 'shell_reliability', 'value': shell_reliability }
        ]) as measure
    from segments
    where day between $first and $last and classifier_version = $classifier_version
),

by_type as (
    select
        day,
        model,
        task_type,
        measure['metric'] as metric,
        count(*) as n,
        sum(sampling_weight) as weight,
        sum(sampling_weight * measure['value']) as total
    from measures
    where model is not null and measure['value'] is not null
    group by day, model, task_type, metric
),

means as (
    select
        *,
        sum(total) over same_type / sum(weight) over same_type as type_mean,
        sum(total) over same_model / sum(weight) over same_model as model_mean
    from by_type
    window
        same_type as (partition by model, metric, task_type),
        same_model as (partition by model, metric)
)

select
    model,
    metric,
    day,
    sum(n)::bigint as n,
    least(greatest(sum(total + weight * (model_mean - type_mean)) / sum(weight), 0), 1) as level
from means
group by model, metric, day
order by model, metric, day
