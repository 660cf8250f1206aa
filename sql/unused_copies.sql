-- Takes out of session_copies the links, and what is told more fully elsewhere under another id.
-- Claude Code's transcript outranks its telemetry's log records, and those outrank its spans.
with tellings as (
    select
        copy.piece,
        copy.piece_row,
        copy.session_id,
        copy.timestamp,
        logged.role,
        case
            when starts_with(logged.event_id, 'otel-span-') then 3
            when starts_with(logged.event_id, 'otel-') then 2
            else 1
        end as signal
    from session_copies as copy
    inner join batch_events as logged
        on copy.piece = logged.piece and copy.piece_row = logged.piece_row
    where
        logged.session_id in (
            select telemetry.session_id from batch_events as telemetry
            where starts_with(telemetry.event_id, 'otel-')
        )
        and logged.harness = 'claude-code'
),

-- Signal 3 is a span with no id that its log record would share, as is every prompt's.
covered as (
    select
        session_id,
        signal,
        if(signal = 1, null, role) as role,
        min(timestamp) - interval 2 second as first_at,
        max(timestamp) + interval 2 second as last_at
    from tellings
    group by session_id, signal, if(signal = 1, null, role)
),

unused as (
    select
        tellings.piece,
        tellings.piece_row
    from tellings
    inner join covered
        on
            tellings.session_id = covered.session_id
            and tellings.signal > covered.signal
            and tellings.role = coalesce(covered.role, tellings.role)
            and tellings.timestamp between covered.first_at and covered.last_at
    union
    select
        piece,
        piece_row
    from links
    union
    select
        piece,
        piece_row
    from repeated_replies
)

delete from session_copies
using unused
where session_copies.piece = unused.piece and session_copies.piece_row = unused.piece_row
