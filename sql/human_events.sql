-- One row per human event that answers a reply, with its effective intent.
-- The last thumb on a reply outranks earlier thumbs, and any classified turn that contradicts it.
with human as (
    select
        timeline.event_number,
        timeline.event_id,
        timeline.sitting,
        timeline.reply_number,
        timeline.segment_id,
        events.feedback,
        user_turns.tone,
        user_turns.is_polite_refusal,
        user_turns.reminder or user_turns.is_repeat as is_said_again,
        user_turns.context_tokens,
        -- A turn whose words were not logged says nothing.
        case
            when events.characters = 0 then null
            when user_turns.is_uncertain then 'other'
            else user_turns.intent
        end as classified,
        arg_max(events.feedback, timeline.event_number)
        filter (where events.feedback in ('up', 'down'))
            over (partition by timeline.sitting, timeline.reply_number) as thumb
    from timeline
    inner join events on timeline.event_number = events.event_number
    left join user_turns on timeline.event_id = user_turns.event_id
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
    lead(classified ignore nulls) over (partition by sitting order by event_number) as next_intent,
    tone,
    is_polite_refusal,
    is_said_again,
    context_tokens
from human
