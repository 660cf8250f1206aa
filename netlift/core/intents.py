"""The names of intents, tones, task types and task kinds."""

INTENTS = ("correction", "failure", "confirm", "proceed", "request", "other")
TONES = ("neutral", "praise", "complaint")
TASK_TYPES = ("work", "coding", "chat")
TASK_KINDS = (
    *("feature", "fix", "refactor", "test", "review", "explain"),
    *("plan", "docs", "ops", "work", "chat"),
)
PUSHBACK = ("correction", "failure")
