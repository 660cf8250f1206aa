-- Each session that begins by carrying out a plan, with the sessions that may have made the plan.
-- The prompt names that session's transcript, or else the plan's title or file.
with nearby as not materialized (
    select
        session_id,
        project,
        timestamp,
        role,
        tool_name,
        coalesce(tool_input, text) as words
    from desensitized_events
    where timestamp between $first_at and $last_at and has_unique_id and agent_id is null
),

go_aheads as materialized (
    select
        session_id,
        project,
        timestamp,
        regexp_matches(words, $plan_handoff) as is_handoff,
        case when is_handoff then regexp_extract(words, $transcript, 1) end as named_session,
        regexp_extract(words, if(is_handoff, $plan_title, $plan_file), 1) as plan
    from nearby
    where
        role in ('system', 'user')
        and (
            regexp_matches(words, $plan_handoff)
            or (contains(words, '.md') and regexp_matches(words, $carry_out_plan))
        )
),

starts as (
    select
        session_id,
        min(timestamp) as started_at
    from desensitized_events
    where
        role in ('user', 'assistant', 'tool')
        and session_id in (select go_aheads.session_id from go_aheads)
    group by session_id
),

children as (
    select go_aheads.*
    from go_aheads
    inner join starts on go_aheads.session_id = starts.session_id
    where go_aheads.timestamp <= starts.started_at
),

unnamed as (
    select *
    from children
    where coalesce(named_session, '') = '' and plan != ''
),

plans as (
    select
        session_id,
        project,
        timestamp,
        unnest([
            case when contains(words, '# ') then regexp_extract(words, $plan_title, 1) end,
            case
                when role = 'tool' and contains(words, '.md')
                    then regexp_extract(words, $plan_file, 1)
            end
        ]) as plan
    from nearby
    where
        project in (select unnamed.project from unnamed)
        and (
            (role = 'tool' and regexp_matches(tool_name, '(?i)plan|write|edit|patch'))
            or (role = 'assistant' and contains(words, '<proposed_plan>'))
        )
)

select
    session_id,
    named_session as planning_session_id,
    timestamp as handed_at,
    timestamp as planned_at
from children
where named_session not in ('', session_id)
union
select
    unnamed.session_id,
    plans.session_id as planning_session_id,
    unnamed.timestamp as handed_at,
    plans.timestamp as planned_at
from unnamed
inner join plans on unnamed.project = plans.project and unnamed.plan = plans.plan
where
    plans.session_id != unnamed.session_id
    and plans.timestamp >= unnamed.timestamp - to_hours($idle_hours) -- noqa: RF02
    and plans.timestamp <= unnamed.timestamp
