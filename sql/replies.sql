-- One row per reply, placed in a task. A stretch runs from one closing reaction to the next. It
-- is a task if a request opened it, if it holds tool work, or if an answer in it, other
-- than one to thanks, was rated.
-- Whatever other models do in a stretch after pushback is a rescue, and is not ranked.
with work as (
    select
        timeline.sitting,
        timeline.reply_number,
        min(timeline.segment_number) as segment_number,
        min(timeline.segment_id) as segment_id,
        count(*) filter (where timeline.is_work and events.role = 'tool') as tool_calls,
        count(events.outcome) > 0 as has_outcome
    from timeline
    inner join events on timeline.event_number = events.event_number
    group by timeline.sitting, timeline.reply_number
),

stretches as (
    select
        work.*,
        coalesce(reactions.is_pushback, false) as is_pushback,
        count(*) filter (where reactions.is_confirm or reactions.is_request)
            over (sitting rows between unbounded preceding and 1 preceding) as stretch,
        work.reply_number = 1
        or work.tool_calls > 0
        or lag(reactions.is_request) over sitting
        or (
            not lag(reactions.is_only_thanks) over sitting
            and (reactions.is_rated or work.has_outcome)
        )
        or (work.reply_number = 0 and work.has_outcome) as opens_task
    from work
    left join reactions
        on work.sitting = reactions.sitting and work.reply_number = reactions.reply_number
    window sitting as (partition by work.sitting order by work.reply_number)
),

owned as (
    select
        *,
        min(segment_number) filter (where opens_task) over same_stretch as opening_segment,
        min(segment_number) filter (where is_pushback) over same_stretch as pushback_segment,
        reply_number = min(reply_number) over same_stretch as starts_stretch
    from stretches
    window same_stretch as (partition by sitting, stretch)
)

select
    sitting,
    reply_number,
    segment_id,
    tool_calls,
    is_pushback,
    -- A reply outside any task keeps the number of the task before it.
    count(*) filter (where starts_stretch and opening_segment is not null)
        over (partition by sitting order by reply_number) as task_number,
    opening_segment is not null as is_in_task,
    coalesce(segment_number = least(opening_segment, pushback_segment), false) as is_task_owner,
    coalesce(segment_number > pushback_segment, false) as is_rescue
from owned
