-- One row per model and day: its overall gain over the window that ended on that day.
select
    model,
    day,
    n,
    net_gain as level,
    net_gain_low as low,
    net_gain_high as high
from net_improvement
where list_contains($days, day) and task_type = 'all' and metric = 'overall' and rank is not null
order by model, day
