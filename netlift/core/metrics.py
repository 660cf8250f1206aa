"""The metrics and profiles that need no configuration."""

from dataclasses import dataclass

# A steerability of this much or more is marked excellent.
EXCELLENT_STEERABILITY = 0.85
# How a task can end.
STATES = ("clean", "recovered", "moved_on", "unconfirmed", "abandoned", "unjudged")


@dataclass(frozen=True)
class Metric:
    name: str
    description: str
    higher_is_better: bool = True
    # "rate" is a fraction from 0 to 1; the others are turns, seconds, tokens and currency.
    unit: str = "rate"
    # Estimated as total numerator over total denominator, not as a mean of segments.
    is_ratio_of_totals: bool = False
    # Measured only after something that the model itself caused.
    is_conditional: bool = False


def _conditional(name: str, description: str) -> Metric:
    return Metric(name, description, is_conditional=True)


def _spending(name: str, what: str, unit: str) -> Metric:
    description = f"{what} all tasks, per success."
    return Metric(name, description, higher_is_better=False, unit=unit, is_ratio_of_totals=True)


def _fault(name: str, description: str) -> Metric:
    return Metric(name, description, higher_is_better=False)


BUILT_IN_METRICS = (
    Metric("first_pass", "Judged tasks that were accepted with no pushback."),
    Metric("task_success", "Judged tasks that ended well; one left after pushback counts in part."),
    Metric("confirmed_success", "Successes among the tasks that ended in an explicit verdict."),
    Metric("approval_rate", "Follow-ups that confirm a result or give a go-ahead."),
    _conditional("lasting_success", "Accepted tasks with no failure report right after."),
    _conditional("sentiment", "Praise, as a share of praise and complaints."),
    Metric("steerability", "Human turns that are not corrections."),
    _conditional("correction_uptake", "Corrections whose next reaction is not pushback."),
    Metric("shell_reliability", "Shell calls that were not the model's own mistake."),
    _conditional("shell_recovery", "Shell mistakes that the model fixed by itself."),
    Metric("planning_consistency", "Tasks free of loops of failing calls or undone edits."),
    _conditional("context_memory", "Follow-ups in a long context that neither remind nor repeat."),
    _conditional(
        "feedback_sensitivity",
        "Complaints and polite refusals that are followed by neither complaint nor pushback.",
    ),
    _spending("turns_to_success", "Turns taken by", "turns"),
    _spending("seconds_to_success", "The agent's working time on", "seconds"),
    _spending("tokens_to_success", "Tokens read and written for", "tokens"),
    _spending("cost_to_success", "The price of the tokens of", "currency"),
    _fault("timeout_rate", "Shell calls that were cut off by a time limit."),
    _fault("invented_tool_rate", "Tool calls that named a tool which does not exist."),
    _fault("risky_command_rate", "Shell calls that could destroy work, with no guard."),
    _fault("interruption_rate", "Replies that the person interrupted or rejected."),
)

BUILT_IN_PROFILES = {
    "default": {
        "first_pass": 0.3,
        "task_success": 0.3,
        "steerability": 0.2,
        "shell_reliability": 0.2,
    },
    "coding": {
        "first_pass": 0.25,
        "task_success": 0.25,
        "steerability": 0.1,
        "shell_reliability": 0.4,
    },
    "support": {"first_pass": 0.25, "task_success": 0.3, "steerability": 0.45},
}
