-- One row per reply in which the model repeated a failing call, or redid an undone edit.
with calls as (
    select
        actions.*,
        timeline.sitting,
        timeline.reply_number,
        count(*) filter (where actions.is_edit and not actions.has_failed)
            over (partition by timeline.sitting order by timeline.event_number) as edits_so_far
    from actions
    inner join timeline on actions.event_number = timeline.event_number
    where timeline.is_own
),

-- Running the tests again after an edit is no loop.
repeated_failures as (
    select
        sitting,
        reply_number
    from calls
    where has_failed
    group by sitting, reply_number, agent_id, edits_so_far, call_hash, result_hash
    having count(*) >= 3
),

-- A file written whole replaces what the write before it left.
edits as (
    select
        sitting,
        reply_number,
        event_number,
        path_hash,
        new_hash,
        coalesce(
            old_hash,
            lag(case when old_hash is null then new_hash end ignore nulls)
                over (partition by sitting, reply_number, path_hash order by event_number)
        ) as replaced_hash
    from calls
    where is_edit and not has_failed and new_hash is not null
),

reversals as (
    select
        sitting,
        reply_number,
        lag(new_hash, 1) over same_change = replaced_hash
        and lag(new_hash, 2) over same_change = new_hash as is_redone
    from edits
    where replaced_hash != new_hash
    window same_change as (
        partition by
            sitting,
            reply_number,
            path_hash,
            least(replaced_hash, new_hash),
            greatest(replaced_hash, new_hash)
        order by event_number
    )
)

select
    sitting,
    reply_number
from repeated_failures
union
select
    sitting,
    reply_number
from reversals
where is_redone
