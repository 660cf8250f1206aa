"""Answers about a home, as data, for the terminal, the report and the asset previews."""
