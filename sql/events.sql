-- One row per repeated event: the copy that is kept. The fullest wins, since a file read while the
-- agent was at work holds a call without its result, or a reply without its final token count.
-- Copies differ in role where a later reader, or a longer file, knows better who spoke, and
-- likewise in how a call ended.
with readings as (
    select
        *,
        max(first_seen_at)
            over (partition by event_id, role, tool_status, exit_code) as role_read_at
    from copies
)

select copy_number
from readings
qualify
    row_number() over (
        partition by event_id
        order by
            is_replayed asc,
            tool_status = 'pending' asc,
            exit_code is null asc,
            outcome is null asc,
            output_tokens desc nulls last,
            input_tokens is null asc,
            cache_write_1h_tokens is null asc,
            role_read_at desc,
            role = 'system' desc,
            characters desc,
            logged_cost_usd is null asc,
            git_commit is null asc,
            git_branch is null asc,
            source asc,
            first_seen_at desc,
            position_in_file asc
    ) = 1
