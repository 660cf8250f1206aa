"""Parquet storage, on disk or on S3, with locks and atomic publishing."""
