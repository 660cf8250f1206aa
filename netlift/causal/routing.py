"""`netlift.assign`: randomized routing that needs no state."""

import hashlib
import math
from collections.abc import Mapping
from numbers import Real
from typing import NamedTuple

from netlift.core.errors import InputError


class Assignment(NamedTuple):
    model: str
    propensity: float


def assign(key: str | int, weights: Mapping[str, float], *, salt: str = "") -> Assignment:
    """A model for this key, drawn in proportion to the weights, and the propensity to log.

    The same key gets the same model in every process. A change of weights moves only the keys
    that it must. A new `salt` draws everyone afresh, as a new experiment should.
    """
    if not isinstance(key, str | int) or key == "":
        raise InputError("key must be a session's or user's id: text that is not empty, or an int.")
    if not isinstance(weights, Mapping):
        raise InputError('weights must map each model to a number, as in {"a": 3, "b": 1}.')
    for model, weight in weights.items():
        if not isinstance(weight, Real) or not 0 <= float(weight) < math.inf:
            raise InputError(f"The weight of {model!r} must be 0 or more, not {weight!r}.")
    if not any(weights.values()):
        raise InputError("At least one model needs a weight above 0.")
    # A race of exponential clocks: each wins in proportion to its rate.
    _, winner = min(
        (-math.log(_uniform(salt, str(key), str(model))) / weight, model)
        for model, weight in weights.items()
        if weight
    )
    return Assignment(winner, weights[winner] / math.fsum(weights.values()))


def _uniform(*parts: str) -> float:
    message = "".join(f"{len(part)}:{part}" for part in parts).encode(errors="surrogatepass")
    return (int.from_bytes(hashlib.sha256(message).digest()[:6]) + 0.5) / 2**48
