-- One row per reply that a person reacted to. However many events that took, it is one reaction:
-- an interrupt followed by a correction is one pushback.
with ordered as (
    select
        *,
        -- Pushback that follows a closing turn, with no work between, is about that turn.
        count(*) filter (where intent in ('confirm', 'request'))
            over (partition by sitting, reply_number order by event_number) as closes
    from human_events
)

select
    sitting,
    reply_number,
    count(*) filter (
        where thumb = 'down'
        or (closes = 0 and intent in ('correction', 'failure'))
        or (closes = 0 and feedback in ('interrupt', 'reject', 'retry'))
    ) > 0 as is_pushback,
    count(*) filter (where closes = 0 and feedback in ('interrupt', 'reject')) > 0 as is_stop,
    count(*) filter (where thumb = 'up' or intent = 'confirm') > 0 as is_confirm,
    count(*) filter (where intent = 'request') > 0 as is_request,
    coalesce(bool_and(intent = 'confirm'), false) as is_only_thanks,
    count(*) filter (where intent != 'other' or feedback is not null) = 0 as is_aside,
    count(*) filter (where tone = 'complaint') > 0 as is_complaint,
    count(*) filter (where tone = 'complaint' or is_polite_refusal) > 0 as is_displeased,
    count(thumb) > 0 as is_rated,
    count(*) filter (where thumb = 'down') > 0 as is_rated_down,
    count(*) filter (where intent = 'correction' and closes = 0) as corrections,
    coalesce(
        last(next_intent order by event_number) filter (where feedback = 'up' or intent = 'confirm')
        = 'failure',
        false
    ) as is_failure_next
from ordered
group by sitting, reply_number
