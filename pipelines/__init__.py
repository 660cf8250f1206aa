"""Dagster definitions, jobs, the schedule and the sensor."""
