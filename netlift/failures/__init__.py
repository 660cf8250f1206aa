"""Finds recurring failures, and exports corrections and recoveries."""
