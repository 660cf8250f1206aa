-- One row per model with its totals over the report's period, and one more for all models.
with in_period as not materialized (
    select * from segments
    where day between $first and $last and classifier_version = $classifier_version
),

-- Hashed, and counted only once, since millions of distinct ids are costly to hold.
everyone as (
    select count(distinct hash(session_id)) as all_sessions from in_period
),

totals as (
    select
        model,
        grouping(model) = 1 as is_total,
        min(day) as first_day,
        max(day) as last_day,
        count(*) as segments,
        coalesce(sum(tasks), 0)::bigint as tasks,
        coalesce(sum(unjudged_tasks), 0)::bigint as unjudged_tasks,
        sum(shell_errors_first_try)::bigint as first_try,
        sum(shell_errors_second_try)::bigint as second_try,
        sum(shell_errors_later)::bigint as later,
        sum(shell_errors_abandoned)::bigint as abandoned
    from in_period
    group by rollup (model)
)

select
    totals.*,
    case when totals.is_total then everyone.all_sessions end as sessions
from totals
cross join everyone
order by totals.segments desc, totals.model asc
