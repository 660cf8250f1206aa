"""Errors, table contracts, fingerprints, the SQL runner, the S3 client and shared names."""
