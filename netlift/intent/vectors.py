"""The shape of a text's vector, which holds the means of several of the encoder's layers."""

import numpy as np

from netlift.bert.weights import Floats

# Fine-tuning for intents leaves little of a request's subject in the last layer.
LAYERS = (6, 8, 10, 12)
WIDTH = 384


def last_layer(vectors: Floats) -> Floats:
    return np.ascontiguousarray(vectors[:, -WIDTH:])
