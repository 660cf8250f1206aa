"""Redaction of secrets and personal data, and keyed hashes of ids."""
