-- One row per segment that began a task: the parts of the metrics that count tasks.
-- Sums are of decimals, so that they do not depend on the order of the rows.
with credited as (
    select
        *,
        success::decimal(38, 12) as credit,
        segment_id in (
            select replies.segment_id from replies
            where replies.tool_calls > 0 and not replies.is_rescue
        ) as could_loop
    from tasks
)

select
    segment_id,
    count(*) as tasks,
    count(*) - count(success) as unjudged_tasks,
    count(*) filter (where state = 'moved_on') as moved_on_tasks,
    count(*) filter (where state = 'unconfirmed') as unconfirmed_tasks,
    sum(credit) filter (where pushbacks = 0) as first_pass_numerator,
    count(success) as first_pass_denominator,
    sum(credit) as task_success_numerator,
    count(success) as task_success_denominator,
    sum(explicit_success::decimal(38, 12)) as confirmed_success_numerator,
    count(explicit_success) as confirmed_success_denominator,
    count(*) filter (where is_lasting) as lasting_success_numerator,
    count(is_lasting) as lasting_success_denominator,
    count(*) filter (where not is_looping) as planning_consistency_numerator,
    count(*) filter (where could_loop) as planning_consistency_denominator,
    -- A task whose spending is unknown brings no success either.
    nullif(sum(turns), 0) as turns_to_success_numerator,
    sum(credit) filter (where turns > 0) as turns_to_success_denominator,
    sum(seconds::decimal(38, 6)) as seconds_to_success_numerator,
    sum(credit) filter (where seconds is not null) as seconds_to_success_denominator,
    sum(tokens::hugeint) as tokens_to_success_numerator,
    sum(credit) filter (where tokens is not null) as tokens_to_success_denominator,
    sum(cost::decimal(38, 12)) as cost_to_success_numerator,
    sum(credit) filter (where cost is not null) as cost_to_success_denominator
from credited
group by segment_id
