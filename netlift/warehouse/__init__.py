"""Parquet storage, atomic publishing, and SQL over the stored tables."""
