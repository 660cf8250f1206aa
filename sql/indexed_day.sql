-- One row per day of the session index: its totals, and a digest that ignores row order.
select
    day,
    printf('%016x', bit_xor(hash(index_day))) as digest,
    count(*) as copies,
    count(distinct event_id) as events,
    count(distinct event_id) filter (is_undated) as undated_events,
    count(distinct event_id) filter (is_renumbered) as renumbered_events,
    count(distinct event_id) filter (is_edit) as edited_events,
    count(distinct session_id) filter (sitting_number = 1) as sessions,
    count(distinct session_id) filter (
        sitting_number = 1 and starts_with(session_id, logged_session_id || '~')
    ) as namesakes,
    max(timestamp) as last_event_at
from index_day
group by day
order by day
