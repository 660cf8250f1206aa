-- One row per reply, placed in a task. A stretch runs from one closing reaction to the next. It
-- is a task if a request opened it, if it holds tool work, or if an answer in it, other
-- than one to thanks, was rated. After a closing that keeps the task, it is more of that task.
-- Where the person takes a task to another model after pushback, that model's work is a rescue,
-- and is not ranked.
with work as (
    select
        timeline.sitting,
        timeline.reply_number,
        min(events.sitting_id) as sitting_id,
        min(timeline.exchange) as exchange,
        min(timeline.segment_number) as segment_number,
        min(timeline.segment_id) as segment_id,
        count(*) filter (where timeline.is_work and events.role = 'tool') as tool_calls,
        count(events.outcome) > 0 as has_outcome,
        count(*) filter (where events.is_prompt) > 0 as has_prompt,
        count(*) filter (where effects.is_go_ahead) > 0 as has_go_ahead,
        max(events.timestamp) filter (where effects.opens_task) as next_requested_at
    from timeline
    inner join events on timeline.event_number = events.event_number
    left join effects on timeline.event_number = effects.event_number
    group by timeline.sitting, timeline.reply_number
),

stretches as (
    select
        work.*,
        coalesce(reactions.is_pushback, false) as is_pushback,
        coalesce(reactions.is_objection, false) as is_objection,
        count(*) filter (where reactions.is_closing)
            over (sitting rows between unbounded preceding and 1 preceding) as stretch,
        lag(work.next_requested_at) over sitting as requested_at,
        -- A sitting that begins with a greeting or a wrap-up has no task yet.
        coalesce(
            lag(
                case
                    when reactions.is_closing then reactions.keeps_task
                    when work.reply_number = 0
                        then work.has_prompt and work.next_requested_at is null
                end
                ignore nulls
            ) over sitting,
            false
        ) as is_kept,
        requested_at is not null or not is_kept and (
            work.reply_number = 1
            or work.tool_calls > 0
            or (
                not lag(reactions.is_only_thanks) over sitting
                and (reactions.is_rated or work.has_outcome)
            )
            or (work.reply_number = 0 and work.has_outcome)
        ) as opens_task,
        -- A harness changes the model itself in mid-reply, or to carry out a plan.
        work.segment_number > lag(work.segment_number) over sitting
        and work.exchange > lag(work.exchange) over sitting
        and not lag(work.has_go_ahead) over sitting as is_chosen_model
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
        is_kept and bool_or(tool_calls > 0 or is_objection) over same_stretch as is_continuation,
        is_chosen_model
        and reply_number > min(reply_number) filter (where is_pushback) over same_stretch
            as starts_rescue,
        reply_number = min(reply_number) over same_stretch as starts_stretch
    from stretches
    window same_stretch as (partition by sitting, stretch)
),

numbered as (
    select
        *,
        -- A reply outside any task keeps the number of the task before it.
        count(*) filter (where starts_stretch and opening_segment is not null)
            over (partition by sitting order by reply_number) as task_number,
        opening_segment is not null or (is_continuation and task_number > 0) as is_in_task
    from owned
)

select
    sitting,
    reply_number,
    segment_id,
    tool_calls,
    is_pushback,
    requested_at,
    task_number,
    is_in_task,
    case when is_in_task then sitting_id || '/t' || task_number end as task_key,
    opening_segment is not null
    and segment_number = least(opening_segment, pushback_segment) as is_task_owner,
    count(*) filter (where starts_rescue)
        over (partition by sitting, task_number, is_in_task order by reply_number)
    > 0 as is_rescue
from numbered
