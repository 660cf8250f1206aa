"""Traces a metric to its sessions, and a session to its events."""
