"""The [logs] section of netlift.toml."""

from typing import Literal

from netlift.settings.section import Positive, Section

STEP_FIELDS = frozenset(
    {"agent_action", "environment_feedback", "user_intervention"}
    | {"user_input", "action_type", "env_feedback"}
)
NATIVE_FIELDS = (
    *("session_id", "event_id", "timestamp", "role", "text", "model", "feedback", "outcome"),
    *("tool_name", "tool_input", "is_shell", "tool_status", "exit_code", "stdout", "stderr"),
    *("input_tokens", "cached_tokens", "cache_write_tokens", "output_tokens", "duration_ms"),
    *("turn_index", "agent_id", "harness"),
    *("user_id", "project", "task_type", "task_id", "propensity", "attributes"),
    *sorted(STEP_FIELDS),
)


class LogSettings(Section, frozen=True):
    # A native field, and what the team's files call it.
    columns: dict[str, str] = {}  # noqa: RUF012 (msgspec copies it)
    date_order: Literal["day-first", "month-first"] | None = None
    max_record_mb: Positive = 128
    max_expansion: Positive = 200

    def __post_init__(self) -> None:
        for field in self.columns:
            if field not in NATIVE_FIELDS:
                raise ValueError(
                    f"`{field}` in columns is no field of the native format. Put netlift's name "
                    f'first, as in session_id = "my_column". The fields: {", ".join(NATIVE_FIELDS)}'
                )
