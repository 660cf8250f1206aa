"""Readers that turn agents' log files into events."""
