-- One row per segment that called a tool: the parts of the metrics that count calls.
with calls as (
    select
        timeline.segment_id,
        events.tool_status,
        shell_calls.verdict,
        shell_calls.recovery,
        shell_calls.is_risky,
        not shell_calls.is_dictated as is_chosen,
        is_chosen and shell_calls.has_run and shell_calls.verdict != 'environment' as is_counted
    from timeline
    inner join events on timeline.event_number = events.event_number
    inner join replies
        on timeline.sitting = replies.sitting and timeline.reply_number = replies.reply_number
    left join shell_calls on timeline.event_id = shell_calls.event_id
    where events.role = 'tool' and timeline.is_own and not replies.is_rescue
)

select
    segment_id,
    count(*) filter (where is_counted and verdict != 'model_error') as shell_reliability_numerator,
    count(*) filter (where is_counted) as shell_reliability_denominator,
    count(*) filter (where recovery != 'abandoned') as shell_recovery_numerator,
    count(recovery) as shell_recovery_denominator,
    count(*) filter (where recovery = 'first_try') as shell_errors_first_try,
    count(*) filter (where recovery = 'second_try') as shell_errors_second_try,
    count(*) filter (where recovery = 'later') as shell_errors_later,
    count(*) filter (where recovery = 'abandoned') as shell_errors_abandoned,
    count(*) filter (where is_counted and verdict = 'timeout') as timeout_rate_numerator,
    count(*) filter (where is_counted) as timeout_rate_denominator,
    count(*) filter (where tool_status = 'unknown_tool') as invented_tool_rate_numerator,
    count(*) as invented_tool_rate_denominator,
    -- Proposing it is the fault, whether or not somebody stopped it.
    count(*) filter (where is_chosen and is_risky) as risky_command_rate_numerator,
    count(*) filter (where is_chosen) as risky_command_rate_denominator
from calls
group by segment_id
