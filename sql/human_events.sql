-- One row per human event that answers a reply, with its effective intent and verdict.
-- The last thumb on a reply outranks earlier thumbs, and any classified turn that contradicts it.
with human as (
    select
        timeline.event_number,
        timeline.event_id,
        timeline.sitting,
        timeline.reply_number,
        timeline.segment_id,
        events.feedback,
        events.is_prompt,
        effects.is_coding,
        coalesce(effects.is_stop, false) as is_stop,
        coalesce(effects.opens_task, false) as opens_task,
        case when events.feedback = 'retry' then 'pushback' else effects.verdict end as judged,
        coalesce(effects.verdict = 'pushback', false) as is_faulted,
        user_turns.tone,
        user_turns.is_polite_refusal,
        user_turns.reminder or user_turns.is_repeat as is_said_again,
        user_turns.context_tokens,
        -- A turn whose words were not logged says nothing.
        case
            when events.characters = 0 then null
            when user_turns.is_uncertain then 'other'
            -- Whatever its intent, a go-ahead, a wrap-up or a judge's new work finds no fault.
            when
                user_turns.intent in ('correction', 'failure')
                and (effects.is_settled or user_turns.is_new_work)
                and coalesce(effects.verdict, '') not in ('give_up', 'revert')
                then 'other'
            else user_turns.intent
        end as classified,
        arg_max(events.feedback, timeline.event_number)
        filter (where events.feedback in ('up', 'down'))
            over (partition by timeline.sitting, timeline.reply_number) as thumb
    from timeline
    inner join events on timeline.event_number = events.event_number
    left join user_turns on timeline.event_id = user_turns.event_id
    left join effects on timeline.event_number = effects.event_number
    where timeline.is_human and timeline.reply_number > 0
)

select
    event_number,
    event_id,
    sitting,
    reply_number,
    segment_id,
    feedback,
    thumb,
    case
        when thumb = 'up' and classified in ('correction', 'failure') then 'other'
        when thumb = 'down' and classified = 'confirm' then 'other'
        else classified
    end as intent,
    case
        when thumb = 'up' and is_prompt and judged in ('pushback', 'give_up', 'revert') then null
        when thumb = 'down' and judged in ('confirm', 'wrap_up') then null
        else judged
    end as verdict,
    lead(
        case when classified is not null then classified = 'failure' and is_faulted end
        ignore nulls
    ) over (partition by sitting order by event_number) as is_failure_next,
    opens_task,
    is_stop,
    is_coding,
    tone,
    is_polite_refusal,
    is_said_again,
    context_tokens
from human
