"""Has a language model of the user's choice label follow-ups."""
