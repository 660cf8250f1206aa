"""DuckDB queries, installed as netlift.sql."""
