-- One row per segment: the parts of the metrics that look from one reaction to the next.
-- They look within the segment only, since the next model's reply is not this one's doing.
with reacted as (
    select
        replies.segment_id,
        replies.is_rescue,
        reactions.corrections,
        reactions.is_displeased,
        reactions.is_stop,
        -- A question or an aside says nothing of whether a correction was followed.
        lead(case when not reactions.is_aside then reactions.is_pushback end ignore nulls)
            over same_segment as is_pushback_next,
        lead(reactions.is_pushback or reactions.is_complaint) over same_segment as is_upset_next,
        -- Nobody can interrupt a run that no person started or answered.
        replies.sitting in (
            select timeline.sitting from timeline
            where timeline.is_human
        ) as is_attended
    from replies
    left join reactions
        on replies.sitting = reactions.sitting and replies.reply_number = reactions.reply_number
    where replies.reply_number > 0
    window same_segment as (partition by replies.segment_id order by replies.reply_number)
)

select
    segment_id,
    sum(corrections) filter (where not is_pushback_next) as correction_uptake_numerator,
    sum(corrections) filter (where is_pushback_next is not null) as correction_uptake_denominator,
    count(*) filter (where is_displeased and not is_upset_next) as feedback_sensitivity_numerator,
    count(is_upset_next) filter (where is_displeased) as feedback_sensitivity_denominator,
    count(*) filter (where is_stop) as interruption_rate_numerator,
    count(*) filter (where is_attended) as interruption_rate_denominator
from reacted
where not is_rescue
group by segment_id
