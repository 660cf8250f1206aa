"""Speed, memory and accuracy measurements."""
