"""Fine-tunes and evaluates the intent classifier."""
