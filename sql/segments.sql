-- One row per segment, with what was known before its model answered.
-- The measures_*.sql queries add the numerator and denominator of each metric.
with spans as (
    select
        timeline.sitting,
        timeline.segment_number,
        timeline.segment_id,
        min(timeline.segment_model) as model,
        min(timeline.reply_number) as first_reply,
        min(events.timestamp) as started_at,
        max(events.timestamp) as ended_at,
        count(*) filter (where timeline.is_work) as steps,
        arg_max(timeline.context_tokens, timeline.event_number) as final_context_tokens
    from timeline
    inner join events on timeline.event_number = events.event_number
    group by timeline.sitting, timeline.segment_number, timeline.segment_id
),

work as (
    select
        segment_id,
        max(tool_calls) as tool_depth,
        count(*) filter (where is_pushback) as pushbacks
    from replies
    group by segment_id
),

-- A segment's opener is the latest request before its first reply.
openers as (
    select
        spans.segment_id,
        arg_max(requests.opener_events, requests.reply_number) as opener_events
    from spans
    inner join requests
        on
            spans.sitting = requests.sitting
            and requests.reply_number < greatest(spans.first_reply, 1)
    group by spans.segment_id
)

select
    sittings.day,
    sittings.session_id,
    sittings.sitting_id,
    spans.segment_id,
    sittings.sitting_number = 1 and spans.segment_number = 1 as is_first_segment,
    spans.started_at,
    spans.ended_at,
    spans.model,
    sittings.user_id,
    sittings.project,
    sittings.project_name,
    sittings.harness,
    sittings.task_type,
    sittings.task_id,
    sittings.propensity,
    sittings.attributes,
    -- Not the first call's own count, which shows the model's tokenizer and system prompt.
    case
        when is_first_segment then 0 else lag(spans.final_context_tokens) over sitting
    end as context_tokens,
    sum(work.pushbacks) over sitting - work.pushbacks as earlier_pushbacks,
    openers.opener_events,
    spans.steps,
    work.tool_depth,
    sittings.sampling_weight
from spans
inner join sittings on spans.sitting = sittings.sitting
inner join work on spans.segment_id = work.segment_id
left join openers on spans.segment_id = openers.segment_id
window sitting as (partition by spans.sitting order by spans.segment_number)
order by spans.sitting, spans.segment_number
