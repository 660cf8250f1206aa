"""The names of intents, tones and task types."""

INTENTS = ("correction", "failure", "confirm", "proceed", "request", "other")
TONES = ("neutral", "praise", "complaint")
TASK_TYPES = ("work", "coding", "chat")
PUSHBACK = ("correction", "failure")
