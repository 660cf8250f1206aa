"""Weights as NumPy arrays, and their quantization."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Weights = dict[str, Floats]


def quantize_rows(matrix: Floats, top_level: int = 127) -> tuple[NDArray[np.int8], Floats]:
    """The matrix in 8 bits, and the scale that restores each row."""
    scales = np.maximum(np.abs(matrix).max(axis=-1, keepdims=True), 1e-12) / top_level
    return np.ascontiguousarray(np.rint(matrix / scales), np.int8), scales
