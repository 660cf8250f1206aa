-- One row per model, task type and day: its overall gain over the window that ended on that day.
select
    model,
    task_type,
    day,
    n,
    net_gain as level,
    net_gain_low as low,
    net_gain_high as high
from net_improvement
where
    day between $first and $last
    and classifier_version = $classifier_version
    and metric = 'overall'
    and rank is not null
order by model, task_type, day
