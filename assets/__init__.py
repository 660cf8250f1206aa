"""Dagster assets, a file each, named as their tables. `shared` holds what they have in common."""
