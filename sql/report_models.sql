-- One row per model with its totals over the report's period, and one more for all models.
select
    model,
    grouping(model) = 1 as is_total,
    min(day) as first_day,
    max(day) as last_day,
    count(distinct hash(session_id)) as sessions,
    coalesce(sum(tasks), 0)::bigint as tasks,
    coalesce(sum(unjudged_tasks), 0)::bigint as unjudged_tasks,
    sum(shell_errors_first_try)::bigint as first_try,
    sum(shell_errors_second_try)::bigint as second_try,
    sum(shell_errors_later)::bigint as later,
    sum(shell_errors_abandoned)::bigint as abandoned
from segments
where day between $first and $last and classifier_version = $classifier_version
group by rollup (model)
order by sessions desc, model asc
