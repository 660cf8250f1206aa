-- One row per sitting that began a session and holds a turn, with what ties it to a draw.
with placed as (
    select
        session_index.day,
        session_index.sitting_id,
        session_index.session_id,
        session_index.position,
        session_index.timestamp,
        session_index.user_id,
        session_index.project,
        stored.role,
        stored.harness,
        case when stored.agent_id is null then stored.model_raw end as model,
        -- A session that began by /clear says so in its first few events.
        session_index.position < 8
        and stored.role = 'system'
        and contains(stored.text, '<command-name>/clear<') as is_clear
    from session_index
    inner join desensitized_events as stored
        on session_index.piece = stored.piece and session_index.piece_row = stored.piece_row
    where ends_with(session_index.sitting_id, '#1')
)

select
    sitting_id,
    min(day) as day,
    arg_min(session_id, position) as session_id,
    min(timestamp) as started_at,
    max(timestamp) as ended_at,
    arg_min(user_id, position) as user_id,
    arg_min(project, position) as project,
    min(harness) as harness,
    arg_min(model, (position, model)) as first_model,
    arg_max(model, (position, model)) as last_model,
    coalesce(bool_or(is_clear), false) as follows_clear
from placed
group by sitting_id
having bool_or(role in ('user', 'assistant', 'tool'))
order by started_at, sitting_id
