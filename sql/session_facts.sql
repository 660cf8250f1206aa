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
    where name not in ('netlift.home_user', 'netlift.project_name')
    group by session_id
),

-- The user in whose home folder the session ran. It counts only where no other is known.
home_users as (
    select
        session_id,
        value ->> '$' as user_id
    from statements
    where name = 'netlift.home_user'
),

project_names as (
    select
        session_id,
        value ->> '$' as project_name
    from statements
    where name = 'netlift.project_name'
),

facts as (
    select
        session_id,
        coalesce(arg_min(user_id, place), min(source_user_id)) as user_id,
        arg_min(project, place) as project,
        arg_min(task_type, place) as task_type,
        arg_min(task_id, place) as task_id,
        arg_min(propensity, place) as propensity
    from ordered
    group by session_id
)

select
    facts.session_id,
    facts.project,
    project_names.project_name,
    facts.task_type,
    facts.task_id,
    facts.propensity,
    merged.attributes,
    coalesce(facts.user_id, home_users.user_id) as user_id
from facts
left join merged on facts.session_id = merged.session_id
left join home_users on facts.session_id = home_users.session_id
left join project_names on facts.session_id = project_names.session_id
