"""netlift.toml, as types."""
