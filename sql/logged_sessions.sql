-- One row per session id in a file, with the session that it belongs to. The same id is one
-- session within a namespace, unless its files name different users. Across namespaces it is
-- one session only if it is unique by its form, if one session wholly holds the other, as a
-- moved or copied file does, or if the two agree for as long as they overlap, as exports do.
with recursive in_files as (
    select
        file_id,
        logged_session_id,
        count(*) as events_in_file,
        max(if(has_unique_id, '', namespace)) as namespace,
        bool_or(is_namespace_named) as is_namespace_named,
        bool_or(has_unique_id) as has_unique_id,
        coalesce(
            arg_min(user_id, position) filter (user_id is not null), max(source_user_id)
        ) as user_id
    from copies
    group by file_id, logged_session_id
),

scopes as (
    select
        *,
        concat_ws(
            '/',
            namespace,
            if(
                not has_unique_id and min(user_id) over same_id != max(user_id) over same_id,
                user_id, null
            )
        ) as scope
    from in_files
    window same_id as (partition by logged_session_id, namespace)
),

-- A candidate is an id within a scope.
candidates as (
    select
        *,
        dense_rank() over (order by logged_session_id, scope) as candidate,
        min(scope) over same_id != max(scope) over same_id as is_ambiguous
    from scopes
    window same_id as (partition by logged_session_id)
),

contents as (
    select
        copies.logged_session_id,
        candidates.candidate,
        copies.content_hash,
        min(copies.logged_at) as logged_at,
        max(candidates.user_id) as user_id,
        bool_or(candidates.is_namespace_named) as is_namespace_named
    from copies
    inner join candidates
        on
            copies.file_id = candidates.file_id
            and copies.logged_session_id = candidates.logged_session_id
    where candidates.is_ambiguous
    group by copies.logged_session_id, candidates.candidate, copies.content_hash
),

sizes as (
    select
        logged_session_id,
        candidate,
        count(*) as events,
        min(logged_at) as started_at,
        max(logged_at) as ended_at,
        min(content_hash) as least_hash
    from contents
    group by logged_session_id, candidate
),

shared as (
    select
        part.candidate,
        whole.candidate as holder,
        count(*) as events,
        list(part.content_hash) as content_hashes,
        min(part.logged_at) as started_at,
        max(part.logged_at) as ended_at
    from contents as part
    inner join contents as whole
        on
            part.logged_session_id = whole.logged_session_id
            and part.content_hash = whole.content_hash
    where
        part.candidate = whole.candidate
        or (
            not (part.is_namespace_named and whole.is_namespace_named)
            and coalesce(part.user_id = whole.user_id, true)
        )
    group by part.candidate, whole.candidate
),

holders as (
    select
        part.logged_session_id,
        shared.candidate,
        arg_min(shared.holder, (-whole.events, shared.holder)) as relative
    from shared
    inner join sizes as part on shared.candidate = part.candidate and shared.events = part.events
    inner join sizes as whole on shared.holder = whole.candidate
    group by part.logged_session_id, shared.candidate
),

-- One ends with the events that the other begins with, and neither has another among them.
continuations as (
    select
        earlier.logged_session_id,
        shared.candidate as earlier,
        shared.holder as later
    from shared
    inner join sizes as earlier
        on shared.candidate = earlier.candidate and shared.ended_at = earlier.ended_at
    inner join sizes as later
        on shared.holder = later.candidate and shared.started_at = later.started_at
    where
        shared.started_at < shared.ended_at
        and not exists (
            select 1
            from contents
            where
                contents.logged_session_id = earlier.logged_session_id
                and contents.candidate in (shared.candidate, shared.holder)
                and contents.logged_at > shared.started_at
                and contents.logged_at < shared.ended_at
                and not list_contains(shared.content_hashes, contents.content_hash)
        )
),

chains as (
    select * from holders
    union
    select
        chains.logged_session_id,
        chains.candidate,
        if(chains.relative = link.earlier, link.later, link.earlier) as relative
    from chains
    inner join continuations as link
        on
            chains.logged_session_id = link.logged_session_id
            and chains.relative in (link.earlier, link.later)
),

collisions as (
    select
        chains.candidate,
        dense_rank() over (
            partition by sizes.logged_session_id
            order by min((sizes.started_at, sizes.least_hash, sizes.candidate))
        ) as collision_number
    from chains
    inner join sizes on chains.relative = sizes.candidate
    group by sizes.logged_session_id, chains.candidate
)

select
    candidates.file_id,
    candidates.logged_session_id,
    candidates.events_in_file,
    candidates.logged_session_id
    || if(collisions.collision_number > 1, '~' || collisions.collision_number, '') as session_id
from candidates
left join collisions on candidates.candidate = collisions.candidate
