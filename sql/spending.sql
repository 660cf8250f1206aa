-- One row per task: its span, and what was spent on it. Unknown is null, never 0.
-- Turns, time and tokens are the main model's. Cost adds its subagents and skills on other models.
with phases as (
    select
        replies.sitting,
        replies.reply_number,
        replies.task_number,
        replies.is_rescue,
        -- Rework runs from a pushback to the next reaction that closes the task.
        replies.is_rescue or coalesce(
            lag(
                case when reactions.is_closing then false when replies.is_pushback then true end
                ignore nulls
            ) over same_task,
            false
        ) as is_rework
    from replies
    left join reactions
        on replies.sitting = reactions.sitting and replies.reply_number = reactions.reply_number
    where replies.is_in_task
    window same_task as (
        partition by replies.sitting, replies.task_number order by replies.reply_number
    )
),

-- Sums are of decimals, so that they do not depend on the order of the rows.
spent as (
    select
        phases.sitting,
        phases.task_number,
        phases.is_rescue,
        phases.is_rework,
        timeline.is_own and not phases.is_rescue as is_main,
        timeline.seconds,
        events.event_number,
        events.session_id,
        events.timestamp,
        case when timeline.is_work then timeline.exchange end as exchange,
        case when timeline.is_work then events.duration_ms / 1000 end as logged_seconds,
        case
            when coalesce(events.input_tokens, events.output_tokens) is not null
                then coalesce(events.input_tokens, 0) + coalesce(events.output_tokens, 0)
        end as tokens,
        costs.cost::decimal(38, 12) as cost
    from timeline
    inner join events on timeline.event_number = events.event_number
    inner join phases
        on timeline.sitting = phases.sitting and timeline.reply_number = phases.reply_number
    left join costs on timeline.event_number = costs.event_number
),

own as (
    select
        sitting,
        task_number,
        arg_min(session_id, event_number) as session_id,
        min(timestamp) as started_at,
        max(timestamp) as ended_at,
        count(distinct exchange) as turns,
        -- A step may be stamped with its start, so complete durations are a lower bound.
        greatest(
            nullif(sum(seconds::decimal(38, 6)), 0),
            case
                when count(logged_seconds) = count(exchange) or coalesce(max(seconds), 0) = 0
                    then sum(logged_seconds::decimal(38, 6))
            end
        )::double as seconds,
        sum(tokens)::double as tokens,
        count(tokens) > 0 and count(tokens) = count(cost) as is_priced
    from spent
    where is_main
    group by sitting, task_number
),

-- Another model with no price adds nothing. A null would drop just the tasks that delegate.
priced as (
    select
        sitting,
        task_number,
        (sum(cost) filter (where not is_rescue))::double as cost,
        sum(cost)::double as total_cost,
        coalesce(sum(cost) filter (where is_rework), 0)::double as rework_cost
    from spent
    group by sitting, task_number
)

select
    own.sitting,
    own.task_number,
    own.session_id,
    own.started_at,
    own.ended_at,
    own.turns,
    own.seconds,
    own.tokens,
    priced.cost,
    priced.total_cost,
    priced.rework_cost
from own
left join priced
    on own.sitting = priced.sitting and own.task_number = priced.task_number and own.is_priced
