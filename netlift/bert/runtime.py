"""Runs a BERT encoder on ONNX Runtime."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import loky
import onnxruntime

from netlift.bert.weights import Floats, Weights

_GPU, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
_ERRORS_ONLY = 3
# Each batch in progress holds its own activations.
_MAX_BATCHES_AT_ONCE = 16


def has_gpu() -> bool:
    return _GPU in onnxruntime.get_available_providers()


def embeddings_and_heads(weights: Weights) -> Weights:
    """The weights outside the encoder's layers, which are applied in NumPy."""
    return {name: weight for name, weight in weights.items() if not name.startswith("encoder.")}


def run_batches(run: Callable[[list[int]], None], batches: Iterable[list[int]]) -> None:
    """Gives each core batches of its own, for a session that was opened with one thread.

    Sharing each of a batch's small operations among the cores takes a quarter more CPU time.
    """
    workers = 1 if has_gpu() else min(loky.cpu_count(), _MAX_BATCHES_AT_ONCE)
    with ThreadPoolExecutor(workers) as pool:
        list(pool.map(run, batches))


def open_session(
    graph: Path | bytes, *, on_gpu: bool, threads: int | None = None
) -> onnxruntime.InferenceSession:
    """`threads` share the work of each call. By default there is one for each core."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or 0
    options.log_severity_level = _ERRORS_ONLY
    # Idle threads would otherwise spin, and starve the days that are built beside this one.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # For a program that imported ONNX Runtime before netlift, and for its tracing on Windows.
    onnxruntime.disable_telemetry_events()
    return onnxruntime.InferenceSession(
        graph,
        options,
        providers=[_GPU, _CPU] if on_gpu else [_CPU],
        disabled_optimizers=["SkipLayerNormFusion"],
    )


class Runtime:
    """Runs a `graph` from `build_graph`, with the position and type embeddings in `weights`."""

    def __init__(
        self,
        graph: Path | bytes,
        weights: Weights,
        *,
        on_gpu: bool = False,
        threads: int | None = None,
    ) -> None:
        self._session = open_session(graph, on_gpu=on_gpu, threads=threads)
        self._positions = weights["embeddings.position_embeddings.weight"]
        self._token_type = weights["embeddings.token_type_embeddings.weight"][0]

    def hidden_states(self, word_vectors: Floats) -> list[Floats]:
        """Each output layer's vector for each token. Axes are input, token and dimension."""
        embedded = word_vectors + self._positions[: word_vectors.shape[1]] + self._token_type
        hidden: list[Floats] = self._session.run(None, {"embedded": embedded})
        return hidden
