"""ONNX Runtime, with its telemetry off."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")


def onnx_runtime() -> Any:
    """The library, which is slow to import."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when it is imported
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


class Network:
    """One graph with one input. It is loaded when first run, and any number of threads may run it.

    `threads` share each run, which pays for one large input. The numbers do not depend on how many there are.
    """

    def __init__(self, model: bytes, threads: int = 1) -> None:
        self._model, self._threads = model, threads

    @cached_property
    def on_one_thread(self) -> "Network":
        return self if self._threads == 1 else Network(self._model)

    @cached_property
    def _session(self) -> Any:
        onnxruntime = onnx_runtime()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self._threads
        options.add_session_config_entry("session.force_spinning_stop", "1")  # no busy waiting between runs
        options.log_severity_level = 3
        wanted = ("CUDAExecutionProvider", "CPUExecutionProvider")
        providers = [name for name in wanted if name in onnxruntime.get_available_providers()]
        return onnxruntime.InferenceSession(self._model, options, providers=providers)

    def __call__(self, batch: np.ndarray) -> list[np.ndarray]:
        return self._session.run(None, {"input": batch})


def in_parallel(function: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    if min(threads, len(items)) <= 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))


def in_batches(
    function: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item], size: int, threads: int
) -> list[Result]:
    batches = [items[start : start + size] for start in range(0, len(items), size)]
    return [result for results in in_parallel(function, batches, threads) for result in results]
