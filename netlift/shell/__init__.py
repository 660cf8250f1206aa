"""Whose fault a shell call's result was."""
