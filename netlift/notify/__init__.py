"""Sends alerts and pipeline failures to webhooks."""
