"""Dagster assets, a file a stage."""
