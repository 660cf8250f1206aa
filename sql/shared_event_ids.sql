-- Keeps apart different events that were logged under one id, by adding ~2, ~3 to the later ones.
-- Other words that a later reading gives for the same time are an edit, and stay one event.
with suspects as (
    select event_id
    from session_copies
    where not is_replayed
    group by event_id
    -- An id that a reader derived cannot be shared, though its copies may be worded differently.
    having min(words_hash) != max(words_hash) and not bool_and(has_reader_id)
),

statements as (
    select
        copy.piece,
        copy.piece_row,
        copy.event_id,
        copy.position,
        logged.role,
        dense_rank() over (
            partition by copy.event_id order by copy.first_seen_at, copy.source, copy.file_id
        ) as reading,
        coalesce(epoch_ms(copy.logged_at), copy.position) as place,
        -- Long texts are stored without their middle, so replies are compared by their start.
        replace(concat(
            logged.feedback,
            if(logged.role = 'assistant', left(logged.text, 200), logged.text),
            logged.tool_input
        ), chr(13), '') as words
    from session_copies as copy
    inner join batch_events as logged
        on copy.piece = logged.piece and copy.piece_row = logged.piece_row
    where not copy.is_replayed and copy.event_id in (select suspects.event_id from suspects)
),

wordings as (
    select
        event_id,
        role,
        words,
        -- A reply that is still streaming, or a record that only adds a result.
        (role = 'assistant' or words = '') and starts_with(
            lead(words) over (partition by event_id, role order by words), words
        ) as is_unfinished
    from statements
    group by event_id, role, words
),

-- Unfinished words are counted with the next finished ones, which begin with them.
contents as (
    select
        event_id,
        role,
        words,
        count(*) filter (is_unfinished is not true) over (
            partition by event_id order by role desc, words desc
        ) as content
    from wordings
),

first_statements as (
    select
        statements.event_id,
        contents.content,
        -- A later reader may know better whether a person or a machine spoke.
        if(statements.role in ('assistant', 'tool'), statements.role, 'prompt') as side,
        min(statements.reading) as reading,
        arg_min(statements.position, (statements.reading, statements.position)) as position,
        arg_min(statements.place, (statements.reading, statements.position)) as place,
        list((statements.piece, statements.piece_row)) as copy_keys
    from statements
    inner join contents
        on
            statements.event_id = contents.event_id
            and statements.role = contents.role
            and statements.words = contents.words
    group by statements.event_id, contents.content, statements.role
),

occurrences as (
    select
        *,
        row_number() over (partition by event_id, side, place, reading order by position)
            as occurrence
    from first_statements
),

versions as (
    select
        *,
        min((reading, position)) over (partition by event_id, side, place, occurrence) as origin
    from occurrences
),

numbered as (
    select
        unnest(copy_keys) as copy_key,
        dense_rank() over (partition by event_id order by origin) as event_number,
        origin != (reading, position) as is_edit
    from versions
)

update session_copies
set
    event_id = session_copies.event_id
    || if(numbered.event_number > 1, '~' || numbered.event_number, ''),
    is_renumbered = numbered.event_number > 1,
    is_edit = numbered.is_edit
from numbered
where (session_copies.piece, session_copies.piece_row) = numbered.copy_key
