"""The corpus and the recipe of the shipped classifier."""
