-- One row per session. A fact may stand on any event; the earliest statement of it wins.
with ordered as (
    select
        *,
        (coalesce(timestamp, first_seen_at), source, position) as place
    from session_copies
),

objects as (
    select
        session_id,
        attributes,
        min(place) as place
    from ordered
    where attributes is not null
    group by session_id, attributes
),

statements as (
    select
        objects.session_id,
        attribute.key as name,
        arg_min(attribute.value, objects.place) as value
    from objects, json_each(objects.attributes) as attribute
    group by objects.session_id, attribute.key
),

merged as (
    select
        session_id,
        '{' || string_agg(concat(to_json(name), ':', value), ',' order by name) || '}' as attributes
    from statements
    group by session_id
)

select
    ordered.session_id,
    coalesce(arg_min(ordered.user_id, ordered.place), min(ordered.source_user_id)) as user_id,
    arg_min(ordered.project, ordered.place) as project,
    arg_min(ordered.task_type, ordered.place) as task_type,
    arg_min(ordered.task_id, ordered.place) as task_id,
    arg_min(ordered.propensity, ordered.place) as propensity,
    min(merged.attributes) as attributes
from ordered
left join merged on ordered.session_id = merged.session_id
group by ordered.session_id
