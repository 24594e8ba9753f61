import os
from collections.abc import AsyncIterator

import numpy as np
from mlserver import MLModel
from mlserver.types import InferenceRequest, InferenceResponse, ResponseOutput

import steering


class Steering(MLModel):
    async def load(self) -> bool:
        self._model = steering.load_model(os.environ["BENCHMARK_MODEL"])
        return True

    async def predict_stream(
        self, payloads: AsyncIterator[InferenceRequest]
    ) -> AsyncIterator[InferenceResponse]:
        async for payload in payloads:
            tensor = payload.inputs[0]
            frame = tensor.data[0]
            if tensor.name == "rgb":
                frame = np.frombuffer(frame, np.uint8).reshape(tensor.shape)
            angle = self._model.predict(frame).steering
            output = ResponseOutput(name="steering", shape=[1], datatype="FP32", data=[angle])
            yield InferenceResponse(model_name=self.name, outputs=[output])
