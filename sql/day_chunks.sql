-- One row per session of a day, with its chunk. Pieces are in order of time too, so a chunk draws
-- on a short stretch of each.
select
    session_id,
    min(timestamp) as first_at,
    max(timestamp) as last_at,
    (sum(count(*)) over (order by min(timestamp), session_id) - count(*))::bigint
    // $chunk_rows as chunk
from index_day
group by session_id
