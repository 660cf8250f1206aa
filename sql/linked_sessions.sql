-- Resolves the links that netlift/logs/links.py describes, by changing session_copies.
create or replace temp table links as
select
    copy.piece,
    copy.piece_row,
    copy.event_id,
    copy.session_id,
    copy.source,
    copy.timestamp,
    copy.position,
    logged.harness as kind
from session_copies as copy
inner join batch_events as logged
    on copy.piece = logged.piece and copy.piece_row = logged.piece_row
where starts_with(logged.harness, 'netlift:');

create or replace temp table resolved_links as
select
    reference.session_id,
    reference.timestamp,
    reference.kind,
    reference.kind in ('netlift:part-of', 'netlift:follows') as is_of_session,
    target.session_id as target_session_id,
    target.source as target_source,
    target.timestamp as target_timestamp,
    target.position as target_position
from links as reference
inner join links as target on reference.event_id = target.event_id
where
    target.kind = 'netlift:target'
    and reference.kind != 'netlift:target'
    and (not is_of_session or reference.session_id != target.session_id)
-- A trace that is spread over files has a target in each, and ends with the latest.
qualify row_number() over (
    partition by
        reference.session_id,
        is_of_session,
        reference.kind = 'netlift:repeats',
        if(is_of_session, null, reference.timestamp)
    order by
        reference.kind asc,
        reference.source = target.source desc,
        if(is_of_session, target.timestamp, null) asc,
        target.timestamp desc nulls last,
        target.session_id asc,
        target.source asc,
        target.position asc
) = 1;

create or replace temp table repeated_replies as
select
    copy.piece,
    copy.piece_row
from session_copies as copy
inner join resolved_links as link
    on copy.session_id = link.session_id and copy.timestamp = link.timestamp
inner join batch_events as logged
    on copy.piece = logged.piece and copy.piece_row = logged.piece_row
where
    link.kind = 'netlift:repeats'
    and logged.role = 'assistant'
    and logged.text is null
    -- The full reply is wordless too if it only calls a tool.
    and copy.source != link.target_source;

-- A rating stands where its reply ended, however much later it was given.
update session_copies
set
    session_id = link.target_session_id,
    event_id = link.target_session_id || '/' || logged.event_id,
    timestamp = link.target_timestamp,
    source = link.target_source,
    position = link.target_position
from resolved_links as link, batch_events as logged
where
    link.kind in ('netlift:rates-reply', 'netlift:rates-trace')
    and session_copies.session_id = link.session_id
    and session_copies.timestamp is not distinct from link.timestamp
    and session_copies.piece = logged.piece
    and session_copies.piece_row = logged.piece_row
    and (logged.role = 'feedback' or (logged.role = 'system' and logged.text is null))
    and not logged.is_portable;

with recursive parents as (
    select * from resolved_links
    where is_of_session
),

roots as (
    select
        session_id,
        kind,
        target_session_id as root_id
    from parents
    where target_session_id not in (select known.session_id from parents as known)
    union all
    select
        parents.session_id,
        parents.kind,
        roots.root_id
    from parents
    inner join roots on parents.target_session_id = roots.session_id
)

update session_copies
set
    session_id = roots.root_id,
    event_id = if(
        roots.kind = 'netlift:part-of' and not session_copies.is_portable,
        roots.root_id || substr(session_copies.event_id, length(roots.session_id) + 1),
        session_copies.event_id
    )
from roots
where session_copies.session_id = roots.session_id;
