"""The benchmarks' unit of time, which carries from one machine to another."""

import time
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx.numpy_helper import to_array
from threadpoolctl import threadpool_limits

BATCH = 1000


def dense_layers(model: Path) -> list[tuple[NDArray[np.float32], NDArray[np.float32]]]:
    """The weights and biases of a scikit-learn network as skl2onnx names them, with denormals flushed."""

    def tensors(prefix: str) -> list[NDArray[np.float32]]:
        arrays = [to_array(t) for t in onnx.load(model).graph.initializer if t.name.startswith(prefix)]
        # The square root of the least normal number, so that no product is denormal either.
        return [np.where(np.abs(a) < 1e-19, 0, a).astype(np.float32) for a in arrays]

    return list(zip(tensors("coefficient"), tensors("intercepts"), strict=True))


def numpy_pass(model: Path, repeats: int = 40) -> float:
    """A thousandth of NumPy's best time, in seconds, for a float32 batch of 1,000 on one thread."""
    layers = dense_layers(model)
    inputs = np.random.default_rng(0).random((BATCH, layers[0][0].shape[0]), dtype=np.float32)
    outputs = [np.empty((BATCH, weights.shape[1]), np.float32) for weights, _ in layers]
    best = float("inf")
    with threadpool_limits(1):
        for _ in range(repeats):
            start = time.perf_counter()
            values = inputs
            for (weights, bias), output in zip(layers, outputs, strict=True):
                values = np.matmul(values, weights, out=output)
                values += bias
                if output is not outputs[-1]:
                    np.maximum(values, 0, out=values)
            best = min(best, time.perf_counter() - start)
    return best / BATCH
