"""netlift.toml as types, a module a section."""
