"""The contracts of user_turns, shell_calls, tasks and segments. None holds a message's text."""

from dataclasses import replace

import polars as pl

from netlift.core.contract import DAY, UTC_TIME, Column, Table
from netlift.core.event_columns import EVENT_COLUMNS, PROJECT_NAME
from netlift.core.intents import INTENTS, TASK_KINDS, TONES
from netlift.core.metrics import BUILT_IN_METRICS, STATES, Metric
from netlift.core.verdicts import VERDICTS

ENDINGS = (
    *("outcome", "model_change", "give_up", "revert", "confirm", "wrap_up", "request"),
    *("unanswered_pushback", "sitting_end"),
)
RECOVERIES = ("first_try", "second_try", "later", "abandoned")

_TEXT = ("events.text",)
_MODEL = ("events.model",)
_RESULT = ("events.tool_input", "events.exit_code", "events.stdout", "events.stderr")
_REACTIONS = ("user_turns.intent", "events.feedback")
_VERDICTS = (*_REACTIONS, "events.outcome")
_TOKENS = ("events.input_tokens", "events.output_tokens")


def _copied(*names: str) -> dict[str, Column]:
    return {
        name: replace(EVENT_COLUMNS[name], is_log_text=False).made_from("events", name)
        for name in names
    }


def _flag(description: str, sources: tuple[str, ...], *, nullable: bool = False) -> Column:
    return Column(pl.Boolean, description, nullable=nullable, derived_from=sources)


def _count(description: str, sources: tuple[str, ...], *, nullable: bool = False) -> Column:
    return Column(pl.Int64, description, nullable=nullable, minimum=0, derived_from=sources)


def _amount(description: str, sources: tuple[str, ...], maximum: float | None = None) -> Column:
    return Column(
        pl.Float64, description, nullable=True, minimum=0, maximum=maximum, derived_from=sources
    )


def _string(
    description: str, sources: tuple[str, ...], *values: str, nullable: bool = False
) -> Column:
    return Column(pl.String, description, nullable, values or None, derived_from=sources)


def _time(description: str) -> Column:
    return Column(UTC_TIME, description, derived_from=("events.timestamp",))


_PLACE = {
    **_copied("session_id"),
    "sitting_id": _string("The sitting.", ("events.sitting_id",)),
    "segment_id": _string(
        "The sitting, and the segment's number within it.", ("events.sitting_id", "events.model")
    ),
}

_TASK_KIND = _string(
    "What the opening request asks for; null if it has no words.", _TEXT, *TASK_KINDS, nullable=True
)

USER_TURNS = Table(
    name="user_turns",
    key=("event_id",),
    columns={
        "day": DAY,
        **_copied("event_id"),
        **_PLACE,
        "timestamp": _time("When it was sent."),
        "model": _string("The model being answered.", _MODEL, nullable=True),
        "intent": _string("The classified intent.", _TEXT, *INTENTS),
        "tone": _string("The classified tone.", _TEXT, *TONES),
        "reminder": _flag("Whether it points back to something already said.", _TEXT),
        "confidence": _amount(
            "The classifier's probability for the intent; 1 if the judge gave it.", _TEXT, 1
        ),
        "is_uncertain": _flag("Whether the intent is too unsure to count as a verdict.", _TEXT),
        "is_repeat": _flag("Whether it asks again what the last prompt asked.", _TEXT),
        "is_polite_refusal": _flag("Whether it declines in polite words.", _TEXT),
        "context_tokens": _count(
            "The context behind the reply; from the text's length where tokens are not logged.",
            _TOKENS,
        ),
        "is_new_work": _flag(
            "Whether it asks for separate work; null unless the judge said.", _TEXT, nullable=True
        ),
    },
)

SHELL_CALLS = Table(
    name="shell_calls",
    key=("event_id",),
    columns={
        "day": DAY,
        **_copied("event_id"),
        **_PLACE,
        "timestamp": _time("When it was called."),
        "model": _string(
            "The model that made the call, which may be a subagent's.", _MODEL, nullable=True
        ),
        **_copied("agent_id", "exit_code"),
        "verdict": _string("How the call went.", _RESULT, *VERDICTS, nullable=True),
        "reason": _string("The rule that decided.", _RESULT, nullable=True),
        "has_run": _flag("Whether it ran and has a result.", ("events.tool_status",)),
        "is_risky": _flag("Whether it could destroy work, unguarded.", ("events.tool_input",)),
        "is_dictated": _flag("Whether the user gave this command.", (*_TEXT, "events.tool_input")),
        "recovery": _string(
            "For a model error, how soon the model fixed it; abandoned if no fix was seen.",
            _RESULT,
            *RECOVERIES,
            nullable=True,
        ),
    },
)

TASKS = Table(
    name="tasks",
    key=("task_key",),
    columns={
        "day": DAY,
        "task_key": _string("The sitting, and the task's number within it.", _REACTIONS),
        **_PLACE,
        "model": _string("The model that began it.", _MODEL, nullable=True),
        "started_at": _time("Its opening request, or else its first event."),
        "ended_at": _time("Its last event, the closing reaction included."),
        "state": _string("How it ended.", _VERDICTS, *STATES),
        "ended_by": _string("What settled the state.", _VERDICTS, *ENDINGS),
        "pushbacks": _count("The replies that met pushback.", _REACTIONS),
        **_copied("outcome"),
        "success": _amount("Its credit towards task_success; null if unjudged.", _VERDICTS, 1),
        "explicit_success": _amount(
            "Its credit towards confirmed_success; null with no explicit verdict.", _VERDICTS, 1
        ),
        "is_lasting": _flag(
            "For an accepted task, whether no failure was reported right after.",
            _REACTIONS,
            nullable=True,
        ),
        "is_looping": _flag("Whether it repeated a failing call or an undone edit.", _RESULT),
        "turns": _count("The replies that it took.", ("events.role",)),
        "seconds": _amount("The agent's working time.", ("events.timestamp", "events.duration_ms")),
        "tokens": _amount("Tokens read and written.", _TOKENS),
        "cost": _amount("The price of its calls, those of subagents included.", _TOKENS),
        "total_cost": _amount("`cost`, and that of any model that took it over.", _TOKENS),
        "rework_cost": _amount(
            "The part of `total_cost` from a pushback to the next acceptance.",
            (*_TOKENS, *_REACTIONS),
        ),
        "task_kind": _TASK_KIND,
    },
)


def _drawn(name: str, description: str, dtype: type[pl.DataType] = pl.String) -> Column:
    return Column(dtype, description, nullable=True).made_from("assignments", name)


# Null unless the sitting began a session of an experiment.
DRAW_COLUMNS = {
    "draw_id": _drawn("draw_id", "The draw that the session ran under."),
    "draw_unit": _drawn("unit", "What got an arm: a session, a day or a user."),
    "draw_unit_id": _drawn("unit_id", "The same for the draws that share one toss."),
    "draw_user_id": _drawn("user_id", "Whose draw it was, also where the log does not say."),
    "draw_arm": _drawn("arm", "The arm drawn."),
    "draw_model": _drawn("model", "That arm's model, whichever model then served."),
    "draw_arm_propensity": _drawn(
        "propensity", "The arm's chance; null if its draws fail a check.", pl.Float64
    ),
    "draw_model_propensity": _drawn("model_propensity", "The same for its model.", pl.Float64),
}

SEGMENT_FACTS = {
    "day": DAY,
    **_PLACE,
    "is_first_segment": _flag(
        "Whether it began the session; only then was its model the one assigned.",
        ("events.sitting_number",),
    ),
    "started_at": _time("Its first event."),
    "ended_at": _time("Its last event."),
    "model": _string("The main model; null where the log names none.", _MODEL, nullable=True),
    **_copied("user_id", "project", "harness"),
    "project_name": PROJECT_NAME.made_from("events", "project_name"),
    "task_type": _string(
        "As logged, else classified from the opening request.",
        ("events.task_type", *_TEXT),
        nullable=True,
    ),
    "task_kind": _TASK_KIND,
    **_copied("task_id", "propensity", "attributes"),
    **DRAW_COLUMNS,
    "context_tokens": _count(
        "The context before its model first answered; null at the start of a resumed session.",
        _TOKENS,
        nullable=True,
    ),
    "earlier_pushbacks": _count("Pushback on earlier segments of the sitting.", _REACTIONS),
    "opener_characters": _count("Characters in the opening request.", _TEXT, nullable=True),
    "opener_lines": _count("Lines in the opening request.", _TEXT, nullable=True),
    "opener_paths": _count("File paths in the opening request.", _TEXT, nullable=True),
    "opener_list_items": _count("List items in the opening request.", _TEXT, nullable=True),
    "opener_has_code": _flag("Whether the opening request holds code.", _TEXT, nullable=True),
    "opener_has_error": _flag("Whether that request holds a pasted error.", _TEXT, nullable=True),
    "opener_has_question": _flag("Whether that request asks a question.", _TEXT, nullable=True),
    "steps": _count("Its own messages and calls. Never a covariate.", ("events.role",)),
    "tool_depth": _count("The most calls in one reply. Never a covariate.", ("events.role",)),
    "tasks": _count("The tasks that it began.", ("tasks.task_key",)),
    "unjudged_tasks": _count("Those of its tasks that met no reaction.", ("tasks.state",)),
    "moved_on_tasks": _count("Those left for a next request after pushback.", ("tasks.state",)),
    "unconfirmed_tasks": _count("Those whose last fix met no reaction.", ("tasks.state",)),
    **{
        f"shell_errors_{recovery}": _count(
            f"Model errors whose recovery is {recovery}.", ("shell_calls.recovery",)
        )
        for recovery in RECOVERIES
    },
    "sampling_weight": Column(pl.Float64, "The sessions that this one stands for.", minimum=1),
    "classifier_version": Column(pl.String, "The classifier that labelled its turns."),
}

RESERVED_NAMES = {
    "overall",
    *SEGMENT_FACTS,
    *(metric.name for metric in BUILT_IN_METRICS),
    # Columns that estimation and alerts put beside those of segments.
    *("period", "stratum", "user_group", "session_group"),
}

_METRIC_SOURCES = {
    "first_pass": ("tasks.state", "tasks.success"),
    "task_success": ("tasks.success",),
    "confirmed_success": ("tasks.explicit_success",),
    "approval_rate": _REACTIONS,
    "lasting_success": ("tasks.is_lasting",),
    "sentiment": ("user_turns.tone",),
    "steerability": _REACTIONS,
    "correction_uptake": _REACTIONS,
    "shell_reliability": ("shell_calls.verdict", "shell_calls.has_run", "shell_calls.is_dictated"),
    "shell_recovery": ("shell_calls.recovery",),
    "planning_consistency": ("tasks.is_looping",),
    "context_memory": ("user_turns.reminder", "user_turns.is_repeat", "user_turns.context_tokens"),
    "feedback_sensitivity": ("user_turns.tone", "user_turns.is_polite_refusal", *_REACTIONS),
    **{
        f"{spent}_to_success": (f"tasks.{spent}", "tasks.success")
        for spent in ("turns", "seconds", "tokens", "cost")
    },
    "timeout_rate": ("shell_calls.verdict",),
    "invented_tool_rate": ("events.tool_status",),
    "risky_command_rate": ("shell_calls.is_risky", "shell_calls.is_dictated"),
    "interruption_rate": ("events.feedback",),
}
_SIGNAL_SOURCES = (*_TEXT, "events.tool_input", "user_turns.intent", "shell_calls.verdict")


def metric_columns(metric: Metric) -> dict[str, Column]:
    """The columns of segments that hold one metric."""
    name = metric.name
    sources = _METRIC_SOURCES.get(name, _SIGNAL_SOURCES)
    return {
        name: _amount(metric.description, sources, None if metric.is_ratio_of_totals else 1),
        f"{name}_numerator": _amount(f"The numerator of {name}.", sources),
        f"{name}_denominator": _amount(f"The denominator of {name}.", sources),
    }
