"""What fine-tuning adds to the encoder: low-rank changes to its weights, and the heads."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from netlift.bert.weights import Weights, quantize_rows
from netlift.core.errors import InputError
from netlift.intent.text import Truncation

_FORMAT = "netlift-adapter-1"


@dataclass(frozen=True)
class Adapter:
    """Amounts to add to weights: factors `NAME.up` and `NAME.down` if large, else `NAME`."""

    changes: Weights
    truncation: Truncation

    @classmethod
    def between(cls, plain: Weights, tuned: Weights, truncation: Truncation, rank: int) -> Self:
        changes: Weights = {}
        for name, weight in tuned.items():
            change = weight - plain.get(name, 0)
            if not change.any():
                continue
            if change.ndim == 1 or min(change.shape) <= rank:
                changes[name] = change
                continue
            left, singular, right = np.linalg.svd(change, full_matrices=False)
            changes[f"{name}.up"] = (left[:, :rank] * singular[:rank]).T
            changes[f"{name}.down"] = right[:rank]
        return cls(changes, truncation)

    def merged(self, plain: Weights) -> Weights:
        merged = dict(plain)
        for key, change in self.changes.items():
            name = key.removesuffix(".up")
            if key.endswith(".up"):
                # In double precision, so that the order of the sums cannot show in the result.
                product = change.T.astype(np.float64) @ self.changes[f"{name}.down"]
                merged[name] = plain[name] + product.astype(np.float32)
            elif not key.endswith(".down"):
                merged[name] = plain.get(name, 0) + change
        return merged

    def to_bytes(self) -> bytes:
        tensors: dict[str, NDArray[np.generic]] = {}
        for name, change in self.changes.items():
            if name.endswith((".up", ".down")):
                tensors[name], tensors[f"{name}.scale"] = quantize_rows(change)
            else:
                tensors[name] = np.ascontiguousarray(change)
        return save(tensors, metadata={_FORMAT: json.dumps(asdict(self.truncation))})

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with safe_open(path, "numpy") as file:
                truncation = Truncation(**json.loads(file.metadata()[_FORMAT]))
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        except (OSError, SafetensorError, KeyError, TypeError, ValueError):
            raise InputError(f"{path} is damaged or missing; `netlift train` writes it") from None
        changes = {
            name: tensor * tensors.get(f"{name}.scale", 1)
            for name, tensor in tensors.items()
            if not name.endswith(".scale")
        }
        return cls(changes, truncation)
