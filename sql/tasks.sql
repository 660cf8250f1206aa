-- One row per task, which belongs to the model that began it.
with judged as (
    select
        replies.sitting,
        replies.task_number,
        min(replies.task_key) as task_key,
        min(replies.segment_id) filter (where replies.is_task_owner) as segment_id,
        count(*) filter (where replies.is_pushback and not replies.is_rescue) as pushbacks,
        bool_or(replies.is_rescue) as is_rescued,
        min(replies.requested_at) as requested_at,
        max(replies.reply_number) as last_reply,
        max(replies.reply_number) filter (where replies.is_pushback) as last_pushback,
        max(replies.reply_number)
        filter (where reactions.acceptance is not null and not replies.is_rescue) as last_accepted,
        arg_max(reactions.acceptance, replies.reply_number) as acceptance,
        -- Giving up stands unless the person takes the work up again.
        last(reactions.abandonment order by replies.reply_number) filter (
            where reactions.abandonment is not null or not reactions.is_closing
        ) as abandonment,
        arg_max(reactions.is_rated_down, replies.reply_number)
        filter (where replies.is_pushback) as is_last_rated_down,
        count(*) filter (where reactions.is_request) > 0 as has_next_request,
        count(*) filter (where reactions.is_request and reactions.is_rated_down)
        > 0 as is_left_rated_down,
        count(*) filter (where reactions.is_failure_next) > 0 as is_failure_next,
        count(loops.sitting) filter (where not replies.is_rescue) > 0 as is_looping
    from replies
    left join reactions
        on replies.sitting = reactions.sitting and replies.reply_number = reactions.reply_number
    left join loops
        on replies.sitting = loops.sitting and replies.reply_number = loops.reply_number
    where replies.is_in_task
    group by replies.sitting, replies.task_number
),

-- The last outcome counts. One on a prompt may be meant for the next task, so any other wins.
-- One that is logged after the task closed still counts, unless a rescuer earned it.
outcomes as (
    select
        replies.sitting,
        replies.task_number,
        last(
            events.outcome
            order by replies.is_in_task, events.role != 'user', events.event_number
        ) as outcome
    from events
    inner join timeline on events.event_number = timeline.event_number
    inner join replies
        on timeline.sitting = replies.sitting and timeline.reply_number = replies.reply_number
    inner join judged
        on replies.sitting = judged.sitting and replies.task_number = judged.task_number
    where
        events.outcome is not null
        and not replies.is_rescue
        and (replies.is_in_task or not judged.is_rescued)
    group by replies.sitting, replies.task_number
),

ended as (
    select
        judged.*,
        outcomes.outcome,
        case
            when outcomes.outcome is not null then 'outcome'
            when judged.is_rescued then 'model_change'
            when judged.abandonment is not null then judged.abandonment
            when judged.last_accepted >= coalesce(judged.last_pushback, 0) then judged.acceptance
            when judged.has_next_request then 'request'
            when judged.last_pushback = judged.last_reply then 'unanswered_pushback'
            else 'sitting_end'
        end as ended_by,
        case
            when outcomes.outcome < 0.5 then 'abandoned'
            when judged.pushbacks = 0 and ended_by = 'sitting_end' then 'unjudged'
            when judged.pushbacks = 0 then 'clean'
            when ended_by in ('outcome', 'confirm', 'wrap_up') then 'recovered'
            when ended_by = 'request' then 'moved_on'
            when ended_by = 'sitting_end' and not judged.is_last_rated_down then 'unconfirmed'
            else 'abandoned'
        end as state
    from judged
    left join outcomes
        on judged.sitting = outcomes.sitting and judged.task_number = outcomes.task_number
),

owners as (
    select distinct
        timeline.segment_id,
        timeline.segment_model,
        events.day,
        events.sitting_id
    from timeline
    inner join events on timeline.event_number = events.event_number
)

select
    owners.day,
    ended.task_key,
    spending.session_id,
    owners.sitting_id,
    ended.segment_id,
    owners.segment_model as model,
    coalesce(ended.requested_at, spending.started_at) as started_at,
    spending.ended_at,
    ended.state,
    ended.ended_by,
    ended.pushbacks,
    ended.outcome,
    case
        when ended.outcome is not null then ended.outcome
        when ended.state in ('clean', 'recovered') then 1
        when ended.state in ('moved_on', 'unconfirmed') then $moved_on_credit -- noqa: RF02
        when ended.state = 'abandoned' then 0
    end as success,
    case
        when ended.ended_by != 'request' and ended.state != 'unconfirmed' then success
        when ended.is_left_rated_down then 0
    end as explicit_success,
    case when ended.last_accepted is not null then not ended.is_failure_next end as is_lasting,
    ended.is_looping,
    spending.turns,
    spending.seconds,
    spending.tokens,
    spending.cost,
    spending.total_cost,
    spending.rework_cost
from ended
inner join owners on ended.segment_id = owners.segment_id
inner join spending on ended.sitting = spending.sitting and ended.task_number = spending.task_number
order by ended.sitting, ended.task_number
