"""Shows how a session's events add up to its metrics."""
