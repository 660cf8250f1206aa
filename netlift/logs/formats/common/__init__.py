"""What several formats share: message shapes, tool results, token counts and repeated history."""
