"""What a user's turn says about the agent's work."""
