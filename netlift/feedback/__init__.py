"""What the logs give back to development: recurring failures, and examples to train on."""
