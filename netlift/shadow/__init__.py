"""Replaying tasks from history on candidate models, apart from production traffic."""
