-- One row per reply that a person reacted to. However many events that took, it is one reaction:
-- an interrupt followed by a correction is one pushback.
with ordered as (
    select
        *,
        coalesce(verdict in ('confirm', 'wrap_up'), false) as accepts,
        -- Pushback that follows a closing turn, with no work between, is about that turn.
        count(*) filter (where accepts or opens_task)
            over (partition by sitting, reply_number order by event_number) as closes,
        closes = 0 and verdict in ('pushback', 'give_up', 'revert') as objects
    from human_events
)

select
    sitting,
    reply_number,
    count(*) filter (where objects or thumb = 'down') > 0 as is_pushback,
    count(*) filter (where objects) > 0 as is_objection,
    count(*) filter (where closes = 0 and is_stop) > 0 as is_stop,
    case
        when count(*) filter (where thumb = 'up' or verdict = 'confirm') > 0 then 'confirm'
        when bool_or(accepts) then 'wrap_up'
    end as acceptance,
    arg_max(verdict, event_number) filter (where objects and verdict != 'pushback') as abandonment,
    bool_or(opens_task) as is_request,
    acceptance is not null or is_request as is_closing,
    -- After "looks good" or "commit this", a coding agent goes on with the same work.
    not is_request and count(*) filter (where accepts and (is_coding or verdict = 'wrap_up'))
    > 0 as keeps_task,
    coalesce(bool_and(accepts) filter (where intent is not null or accepts), false)
        as is_only_thanks,
    count(*) filter (
        where intent != 'other' or feedback is not null or verdict is not null or opens_task
    ) = 0 as is_aside,
    count(*) filter (where tone = 'complaint') > 0 as is_complaint,
    count(*) filter (where tone = 'complaint' or is_polite_refusal) > 0 as is_displeased,
    count(thumb) > 0 as is_rated,
    count(*) filter (where thumb = 'down') > 0 as is_rated_down,
    count(*) filter (where intent = 'correction' and closes = 0) as corrections,
    coalesce(
        last(is_failure_next order by event_number) filter (where feedback = 'up' or accepts),
        false
    ) as is_failure_next
from ordered
group by sitting, reply_number
