-- One row per sitting that carries out the plan of another, with its place in the first of the
-- chain. The planning sitting must be over by then, and only its first successor joins it.
with recursive sittings as (
    select
        sitting_id,
        min(session_id) as session_id,
        min(sitting_number) as sitting_number,
        min(day) as day,
        min(user_id) as user_id,
        min(timestamp) as first_at,
        max(timestamp) as last_at,
        max(position) + 1 as events
    from session_index
    where
        session_id in (
            select unnest([plan_handoffs.session_id, plan_handoffs.planning_session_id])
            from plan_handoffs
        )
    group by sitting_id
),

latest_plans as (
    select
        child.sitting_id,
        parent.sitting_id as parent_id,
        plan_handoffs.handed_at
    from plan_handoffs
    inner join sittings as child on plan_handoffs.session_id = child.session_id
    inner join sittings as parent on plan_handoffs.planning_session_id = parent.session_id
    where
        child.sitting_number = 1
        and child.first_at <= plan_handoffs.handed_at
        and parent.first_at < child.first_at
        and coalesce(parent.user_id = child.user_id, true)
        -- A harness may close one log a moment after it opens the next.
        and parent.last_at between plan_handoffs.handed_at - to_hours($idle_hours) -- noqa: RF02
        and plan_handoffs.handed_at + interval 1 minute
    qualify row_number() over (
        partition by child.sitting_id
        order by plan_handoffs.planned_at desc, parent.sitting_id asc, plan_handoffs.handed_at asc
    ) = 1
),

links as (
    select
        parent_id,
        first(sitting_id order by handed_at, sitting_id) as sitting_id
    from latest_plans
    group by parent_id
),

chains as (
    select
        sitting_id,
        sitting_id as first_sitting_id,
        day,
        0::bigint as events_before,
        events
    from sittings
    where sitting_id not in (select links.sitting_id from links)
    union all
    select
        links.sitting_id,
        chains.first_sitting_id,
        chains.day,
        chains.events_before + chains.events as events_before,
        sittings.events
    from chains
    inner join links on chains.sitting_id = links.parent_id
    inner join sittings on links.sitting_id = sittings.sitting_id
)

select
    sitting_id,
    first_sitting_id,
    day,
    events_before
from chains
where sitting_id != first_sitting_id
