-- One row per affected session and piece: where its copies lie, and the batch that indexes it.
-- Batches go by time, and keep a family of sessions that share events together.
with places as (
    select
        session_id,
        piece,
        min(piece_row) as first_row,
        max(piece_row) as last_row,
        min(timestamp) as first_at,
        count(*) as copies
    from desensitized_events
    where session_id in (select affected.session_id from affected)
    group by session_id, piece
),

members as (
    select
        places.*,
        coalesce(families.family, hash(places.session_id)) as family
    from places
    left join families on hash(places.session_id) = families.session
),

batches as (
    select
        family,
        (sum(sum(copies)) over (order by min(first_at), family) - sum(copies))::bigint
        // $batch_rows as batch
    from members
    group by family
)

select
    batches.batch,
    members.session_id,
    members.piece,
    members.copies,
    members.first_row,
    members.last_row
from members
inner join batches on members.family = batches.family
