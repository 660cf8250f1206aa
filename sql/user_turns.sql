-- One row per human follow-up, with its labels and the model being answered.
with human as (
    select
        timeline.*,
        lag(case when events.role = 'user' then timeline.reply_number end ignore nulls)
            over (partition by timeline.sitting order by timeline.event_number) as previous_reply,
        count(*) filter (where events.feedback in ('interrupt', 'reject', 'retry'))
            over (partition by timeline.sitting, timeline.reply_number) as stops
    from timeline
    inner join events on timeline.event_number = events.event_number
    where timeline.is_human
)

select
    events.day,
    events.event_id,
    events.session_id,
    events.sitting_id,
    human.segment_id,
    events.timestamp,
    case when human.reply_number > 0 then human.segment_model end as model,
    labels.intent,
    labels.tone,
    labels.reminder,
    labels.confidence,
    labels.is_uncertain,
    -- A prompt that was stopped or never answered is only being sent again.
    coalesce(
        labels.is_like_previous
        and labels.intent not in ('confirm', 'proceed')
        and human.reply_number > human.previous_reply
        and human.stops = 0,
        false
    ) as is_repeat,
    labels.is_polite_refusal,
    human.context_tokens,
    labels.is_new_work
from human
inner join events on human.event_number = events.event_number
inner join labels on human.event_number = labels.event_number
order by human.event_number
