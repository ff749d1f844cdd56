"""Runs the shipped ONNX graphs. They hold no weights, which are given when a graph is opened."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from harness.core.files import ASSETS

GRAPHS = ASSETS / "onnx"
"""Written by `python -m harness.train.export`, each beside a list of the weights that it reads."""

Array = NDArray[np.generic]


class OnnxGraph:
    """A function from arrays to arrays. Thread-safe."""

    def __init__(self, path: Path, weight: Callable[[str], Array], threads: int = 1) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 3
        # Between calls, idle threads would otherwise spin, on cores that the database's workers need.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        names = path.with_suffix(".txt").read_text().split()
        # The session may go on reading these arrays, so they live as long as it does.
        self._weights = [onnxruntime.OrtValue.ortvalue_from_numpy(weight(name)) for name in names]
        options.add_external_initializers(names, self._weights)
        self._session = onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
        self._inputs = [one.name for one in self._session.get_inputs()]

    def __call__(self, *arrays: Array) -> list[NDArray[np.float32]]:
        return self._session.run(None, dict(zip(self._inputs, arrays, strict=True)))
