-- Gives an event that a fresh export repeats under a new id the id that it had first. A reading is
-- what one run stored from one file. Equal content alone proves little, since a thing can be done
-- twice in a second: the reading as a whole must retell the session.
with reread as (
    select session_id
    from session_copies
    group by session_id
    having min(file_id) != max(file_id) or min(first_seen_at) != max(first_seen_at)
),

suspects as (
    select session_id
    from session_copies
    where session_id in (select reread.session_id from reread)
    group by session_id, content_hash
    having
        min(event_id) != max(event_id)
        and (min(file_id) != max(file_id) or min(first_seen_at) != max(first_seen_at))
),

mentions as (
    select
        session_id,
        content_hash,
        event_id,
        file_id,
        logged_at,
        has_text,
        dense_rank() over (partition by session_id order by first_seen_at, source, file_id)
            as reading,
        min(position) as position,
        min(turn_index) as turn_index
    from session_copies
    where session_id in (select suspects.session_id from suspects)
    group by session_id, content_hash, event_id, file_id, logged_at, has_text, first_seen_at, source
),

first_mentions as (
    select
        *,
        min(reading) over (partition by session_id, content_hash, event_id) as first_reading,
        row_number() over (partition by session_id order by reading, position) = 1 as is_opening
    from mentions
),

-- The second "continue" of one reading is matched with the second of another.
occurrences as (
    select
        *,
        row_number() over (
            partition by session_id, reading, content_hash order by first_reading, position
        ) as occurrence
    from first_mentions
),

first_occurrences as (
    select *
    from occurrences
    qualify reading = min(reading) over (partition by session_id, content_hash, occurrence)
),

repeats as (
    select
        later.session_id,
        later.reading,
        later.content_hash,
        later.event_id,
        later.logged_at,
        later.has_text,
        earlier.event_id as first_id,
        earlier.is_opening,
        later.reading = later.first_reading and later.event_id != earlier.event_id as is_renamed,
        later.file_id != earlier.file_id as is_in_other_file,
        -- A file that grows never uses a position twice.
        later.file_id = earlier.file_id and later.position <= earlier.position as is_overwritten
    from occurrences as later
    inner join first_occurrences as earlier
        on
            later.session_id = earlier.session_id
            and later.content_hash = earlier.content_hash
            and later.occurrence = earlier.occurrence
    where later.reading > earlier.reading and coalesce(later.turn_index = earlier.turn_index, true)
),

-- What was known of the session before each reading.
pasts as (
    select
        session_id,
        reading,
        min(min(logged_at)) over earlier as started_at,
        max(max(logged_at)) over earlier as ended_at,
        sum(count(*)) over earlier as events
    from mentions
    group by session_id, reading
    window earlier as (
        partition by session_id order by reading rows between unbounded preceding and 1 preceding
    )
),

common_spans as (
    select
        pasts.session_id,
        pasts.reading,
        pasts.started_at,
        pasts.ended_at,
        least(pasts.events, count(*)) as events
    from pasts
    inner join mentions
        on pasts.session_id = mentions.session_id and pasts.reading = mentions.reading
    where coalesce(mentions.logged_at between pasts.started_at and pasts.ended_at, true)
    group by pasts.session_id, pasts.reading, pasts.started_at, pasts.ended_at, pasts.events
),

evidence as (
    select
        session_id,
        reading,
        count(*) as events,
        min(logged_at) as started_at,
        max(logged_at) as ended_at,
        bool_or(is_opening and has_text and (is_in_other_file or is_overwritten)) as has_opening,
        count(distinct content_hash) filter (has_text) as texts,
        -- An id that was derived from the content changes when an outcome is filled in.
        bool_or(is_overwritten and regexp_matches(event_id, '/[0-9a-f]{32}$')) as is_filled_in
    from repeats
    -- A file that grows also repeats the calls that have now finished.
    where is_renamed or is_in_other_file
    group by session_id, reading
),

-- A fresh export repeats most of the time that it has in common with earlier readings, and more
-- than the one instant at which a continuation would join them.
fresh_exports as (
    select
        evidence.session_id,
        evidence.reading
    from evidence
    inner join common_spans as span
        on evidence.session_id = span.session_id and evidence.reading = span.reading
    where
        2 * evidence.events > span.events
        and if(
            evidence.started_at is null,
            evidence.has_opening and evidence.texts > 1,
            evidence.has_opening
            or evidence.is_filled_in
            or (evidence.started_at < span.ended_at and evidence.ended_at > span.started_at)
        )
),

renamed as (
    select
        repeats.event_id,
        repeats.content_hash,
        min(repeats.first_id) as first_id
    from repeats
    inner join fresh_exports
        on repeats.session_id = fresh_exports.session_id and repeats.reading = fresh_exports.reading
    where repeats.is_renamed
    group by repeats.event_id, repeats.content_hash
)

update session_copies
set event_id = renamed.first_id
from renamed
where
    session_copies.event_id = renamed.event_id
    and session_copies.content_hash = renamed.content_hash
