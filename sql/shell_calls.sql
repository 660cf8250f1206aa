-- One row per shell call. A model error is mended when, before the person speaks again, the
-- same agent gets the same program to work, or drops that program and its next call works.
with calls as (
    select
        verdicts.*,
        -- A chain that failed at `git add` is mended by one that gets as far as `git commit`.
        split_part(verdicts.program, ' ', 1) as executable,
        timeline.sitting,
        timeline.reply_number,
        timeline.segment_id,
        timeline.model,
        events.day,
        events.event_id,
        events.session_id,
        events.sitting_id,
        events.timestamp,
        events.agent_id,
        events.exit_code,
        verdicts.has_run and verdicts.verdict in ('ok', 'benign', 'check_failed') as has_worked
    from verdicts
    inner join timeline on verdicts.event_number = timeline.event_number
    inner join events on verdicts.event_number = events.event_number
),

attempts as (
    select
        *,
        row_number() over same_program as attempt,
        lead(event_number) over same_program is null as is_last_attempt,
        lead(has_worked) over same_agent as has_next_worked
    from calls
    where has_run and verdict != 'environment'
    window
        same_agent as (partition by sitting, reply_number, agent_id order by event_number),
        same_program as (
            partition by sitting, reply_number, agent_id, executable order by event_number
        )
),

tries as (
    select
        event_number,
        coalesce(
            lead(case when has_worked then attempt end ignore nulls) over same_program,
            lead(case when is_last_attempt and has_next_worked then attempt + 1 end ignore nulls)
                over same_program,
            case when is_last_attempt and has_next_worked then attempt + 1 end
        ) - attempt as tries
    from attempts
    window same_program as (
        partition by sitting, reply_number, agent_id, executable order by event_number
    )
)

select
    calls.day,
    calls.event_id,
    calls.session_id,
    calls.sitting_id,
    calls.segment_id,
    calls.timestamp,
    calls.model,
    calls.agent_id,
    calls.exit_code,
    calls.verdict,
    calls.reason,
    calls.has_run,
    calls.is_risky,
    calls.is_dictated,
    case
        when calls.verdict != 'model_error' or not calls.has_run or calls.is_dictated then null
        when tries.tries = 1 then 'first_try'
        when tries.tries = 2 then 'second_try'
        when tries.tries > 2 then 'later'
        else 'abandoned'
    end as recovery
from calls
left join tries on calls.event_number = tries.event_number
order by calls.event_number
