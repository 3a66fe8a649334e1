"""Runs ONNX networks, which hold no code, without importing torch."""

import os
from functools import cache
from pathlib import Path
from typing import Any

from lingo_agent.dsp.spectra import Array


def run_network(path: Path, **inputs: Array) -> list[Array]:
    """The network's outputs in order. It is loaded once a process."""
    return list(_session(path).run(None, inputs))


def open_session(path: Path, threads: int) -> Any:
    """0 threads means one for each core."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Threads that spin between calls would take the cores from NumPy and the language model.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


@cache
def _session(path: Path) -> Any:
    return open_session(path, int(os.environ.get("OMP_NUM_THREADS", "0").split(",")[0] or 0))
