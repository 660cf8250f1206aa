-- One row per affected session and piece: where its copies lie, and the batch that indexes it.
-- Sessions that share an event must be indexed together, so all such go in a batch of their own.
with wanted as not materialized (
    select
        session_id,
        piece,
        piece_row,
        timestamp,
        is_portable,
        hash(event_id) as event
    from desensitized_events
    where session_id in (select affected.session_id from affected)
),

shared_events as (
    select event
    from wanted
    where is_portable
    group by event
    having min(hash(session_id)) != max(hash(session_id))
),

places as (
    select
        session_id,
        piece,
        min(piece_row) as first_row,
        max(piece_row) as last_row,
        min(timestamp) as first_at,
        count(*) as copies,
        bool_or(is_portable and event in (select shared_events.event from shared_events))
            as shares_event
    from wanted
    group by session_id, piece
),

batches as (
    select
        session_id,
        if(
            bool_or(shares_event),
            -1,
            (sum(sum(copies)) over (order by min(first_at), session_id) - sum(copies))::bigint
            // $batch_rows
        ) as batch
    from places
    group by session_id
)

select
    batches.batch,
    places.session_id,
    places.piece,
    places.copies,
    places.first_row,
    places.last_row
from places
inner join batches on places.session_id = batches.session_id
