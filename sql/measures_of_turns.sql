-- One row per segment that a person answered: the parts of the metrics that count turns.
with opening as (
    select
        timeline.segment_id,
        count(*) as prompts
    from timeline
    inner join events on timeline.event_number = events.event_number
    where timeline.reply_number = 0 and events.is_prompt
    group by timeline.segment_id
),

follow_ups as (
    select
        human_events.*,
        human_events.context_tokens > $long_context_tokens as is_long_context, -- noqa: RF02
        coalesce(opening.prompts, 0) as opening_prompts
    from human_events
    inner join replies
        on
            human_events.sitting = replies.sitting
            and human_events.reply_number = replies.reply_number
    left join opening on human_events.segment_id = opening.segment_id
    where human_events.intent is not null and not replies.is_rescue
)

select
    segment_id,
    count(*) filter (where intent in ('confirm', 'proceed')) as approval_rate_numerator,
    count(*) as approval_rate_denominator,
    count(*) filter (where tone = 'praise') as sentiment_numerator,
    count(*) filter (where tone != 'neutral') as sentiment_denominator,
    min(opening_prompts) + count(*) filter (where intent != 'correction') as steerability_numerator,
    min(opening_prompts) + count(*) as steerability_denominator,
    count(*) filter (where is_long_context and not is_said_again) as context_memory_numerator,
    count(*) filter (where is_long_context) as context_memory_denominator
from follow_ups
group by segment_id
