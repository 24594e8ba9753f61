import os

import numpy as np
import triton_python_backend_utils as triton

import steering

if not hasattr(np, "vecdot"):  # Triton's Python backend is built for NumPy 1
    np.vecdot = lambda left, right: (left[..., None, :] @ right[..., None])[..., 0, 0]


class TritonPythonModel:
    def initialize(self, arguments: dict[str, str]) -> None:
        self._model = steering.load_model(os.environ["BENCHMARK_MODEL"])

    def execute(self, requests: list) -> list:
        return [self._answer(request.inputs()[0].as_numpy()[0]) for request in requests]

    def _answer(self, tensor: np.ndarray) -> object:
        angle = self._model.predict(tensor if tensor.shape[2] == 3 else tensor.tobytes()).steering
        return triton.InferenceResponse([triton.Tensor("steering", np.array([[angle]], np.float32))])
