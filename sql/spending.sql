-- One row per task: its span, and what the main model spent on it. Unknown is null, never 0.
with own as (
    select
        replies.sitting,
        replies.task_number,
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
        coalesce(events.cached_tokens, 0) as read_tokens,
        coalesce(events.cache_write_tokens, 0) as written_tokens,
        least(coalesce(events.cache_write_1h_tokens, 0), written_tokens) as hour_tokens,
        (
            greatest(events.input_tokens - read_tokens - written_tokens, 0) * prices.input
            + read_tokens * prices.cached_input
            + (written_tokens - hour_tokens) * prices.cache_write
            + hour_tokens * prices.cache_write_1h
            + coalesce(events.output_tokens, 0) * prices.output
        ) / 1e6 as cost
    from timeline
    inner join events on timeline.event_number = events.event_number
    inner join replies
        on timeline.sitting = replies.sitting and timeline.reply_number = replies.reply_number
    left join prices on timeline.model = prices.model
    where timeline.is_own and replies.is_in_task and not replies.is_rescue
)

-- Sums are of decimals, so that they do not depend on the order of the rows.
select
    sitting,
    task_number,
    arg_min(session_id, event_number) as session_id,
    min(timestamp) as started_at,
    max(timestamp) as ended_at,
    count(distinct exchange) as turns,
    -- A step may be stamped with the time of its start, so complete durations are a lower bound.
    greatest(
        nullif(sum(seconds::decimal(38, 6)), 0),
        case
            when count(logged_seconds) = count(exchange) or coalesce(max(seconds), 0) = 0
                then sum(logged_seconds::decimal(38, 6))
        end
    )::double as seconds,
    sum(tokens)::double as tokens,
    case
        when count(tokens) > 0 and count(tokens) = count(tokens + cost)
            then sum(cost::decimal(38, 12))::double
    end as cost
from own
group by sitting, task_number
