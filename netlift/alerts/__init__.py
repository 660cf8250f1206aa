"""Finding that a model has got worse, saying why, and telling someone."""
