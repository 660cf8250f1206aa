-- One row per sitting of a day, with its chunk. Pieces are in order of time too, so a chunk draws
-- on a short stretch of each.
select
    sitting_id,
    min(timestamp) as first_at,
    max(timestamp) as last_at,
    (sum(count(*)) over (order by min(timestamp), sitting_id) - count(*))::bigint
    // $chunk_rows as chunk
from index_day
group by sitting_id
