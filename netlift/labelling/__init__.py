"""Draws a sample of turns for a person to label, and reads the labels back."""
