-- One row per event, placed in a reply and a segment.
-- An exchange is the main agent's work between two human reactions, and a reply is the part of
-- it that one model served. Every other event goes with the reply before it, so a reaction
-- judges the model that was answering. What precedes all work is reply 0.
with named as (
    select
        events.*,
        main_models.main_model
    from events
    inner join main_models on events.event_number = main_models.event_number
),

kinds as (
    select
        *,
        -- An interrupt cancels the call that was waiting, which is then no new reply.
        agent_id is null and role in ('assistant', 'tool') and not coalesce(
            tool_status = 'not_run'
            and lag(feedback) over (partition by sitting order by event_number) = 'interrupt',
            false
        ) as is_work,
        is_prompt or (agent_id is null and feedback is not null) as is_human,
        case when is_human then 'human' when is_work then 'work' end as side
    from named
),

neighbours as (
    select
        *,
        is_work and coalesce(lag(side ignore nulls) over sitting, 'human') = 'human' as is_answer,
        lag(case when agent_id is null then timestamp end ignore nulls) over sitting as previous_at,
        lag(case when role != 'feedback' then main_model end ignore nulls)
            over sitting as earlier_model,
        coalesce(main_model, lead(main_model ignore nulls) over sitting) as later_model,
        -- About four characters make a token.
        coalesce(
            last_value(
                case when agent_id is null then input_tokens + coalesce(output_tokens, 0) end
                ignore nulls
            ) over sitting,
            sum(case when agent_id is null then characters else 0 end) over sitting // 4
        )::bigint as context_tokens
    from kinds
    window sitting as (partition by sitting order by event_number rows unbounded preceding)
),

exchanges as (
    select
        *,
        case when is_work then main_model end as work_model,
        count(*) filter (where is_answer)
            over (partition by sitting order by event_number rows unbounded preceding) as exchange
    from neighbours
),

-- Some logs name the model on only some events. The nearest name in the exchange is the best.
served as (
    select
        *,
        case when is_work then coalesce(
            work_model,
            lag(work_model ignore nulls) over same_exchange,
            lead(work_model ignore nulls) over same_exchange,
            earlier_model,
            later_model
        ) end as serving_model
    from exchanges
    window same_exchange as (partition by sitting, exchange order by event_number)
),

switches as (
    select
        *,
        coalesce(serving_model != lag(serving_model ignore nulls) over sitting, false) as is_switch,
        coalesce(
            last_value(serving_model ignore nulls) over sitting,
            lead(serving_model ignore nulls) over sitting,
            first_value(later_model) over sitting
        ) as segment_model,
        case
            when agent_id is not null
                then coalesce(model, min(model) over (partition by sitting, agent_id))
        end as subagent_model
    from served
    window sitting as (partition by sitting order by event_number rows unbounded preceding)
)

select
    event_number,
    event_id,
    sitting,
    exchange,
    count(*) filter (where is_switch or is_answer) over sitting as reply_number,
    1 + count(*) filter (where is_switch) over sitting as segment_number,
    sitting_id || '/s' || segment_number as segment_id,
    segment_model,
    case
        when agent_id is not null then subagent_model
        when model != main_model then model
        else segment_model
    end as model,
    is_work,
    is_human,
    -- The work of a skill or a subagent on another model is not the main model's.
    case
        when agent_id is null then (model is not distinct from main_model)
        else (subagent_model is not distinct from segment_model)
    end as is_own,
    context_tokens,
    -- A longer gap is the agent waiting for a person.
    case
        when is_work and not is_undated and previous_at is not null
            then least(greatest(epoch(timestamp) - epoch(previous_at), 0), 1800)
    end as seconds
from switches
window sitting as (partition by sitting order by event_number rows unbounded preceding)
