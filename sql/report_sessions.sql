-- The sessions of a period. They are hashed, since millions of distinct ids are costly to hold.
select count(distinct hash(session_id)) as sessions
from segments
where day between $first and $last and classifier_version = $classifier_version
