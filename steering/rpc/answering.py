"""From a request's bytes to its reply, whichever way it came in."""

import asyncio
import logging
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from google.protobuf.message import DecodeError

from steering.errors import FrameError
from steering.explanation import explain
from steering.prediction import Prediction
from steering.rpc import wire
from steering.rpc.reloading import ServedModel
from steering.rpc.tally import Tally
from steering.v1 import steering_pb2 as pb

logger = logging.getLogger(__name__)

SMALL_MODEL_SIZE = 1_000_000  # numbers: four times the default model, and well under 1 ms a frame


class Answer(NamedTuple):
    reply: pb.PredictReply
    prediction: Prediction | None
    began: float  # when, by time.perf_counter
    reduced: float
    ended: float


class Answerer:
    def __init__(self, served: ServedModel, tally: Tally) -> None:
        self._served, self._tally = served, tally
        self._threads = ThreadPoolExecutor(2, "frames")  # also bounds the memory of frames being decoded

    @property
    def has_small_model(self) -> bool:
        return self._served.model.size <= SMALL_MODEL_SIZE

    async def answer_in_thread(self, message: bytes) -> Answer:
        return await asyncio.get_running_loop().run_in_executor(self._threads, self.answer, message)

    async def explain(self, message: bytes) -> pb.Explanation:
        def work() -> pb.Explanation:
            model, request = self._served.model, pb.PredictRequest.FromString(message)
            reduced = wire.reduced_frame(request, model.spec)
            return wire.explanation_message(explain(model, reduced, wire.speed_in(request)))

        return await asyncio.get_running_loop().run_in_executor(self._threads, work)

    def warm_up(self) -> None:
        """Bring NumPy back into a cold core's caches. More than this first step would delay the frame."""
        model = self._served.model
        model.centred(np.zeros(model.spec.size[::-1], np.uint8))

    def answer(self, message: bytes) -> Answer:
        model = self._served.model  # read once, so that no answer mixes two models
        reply, prediction = pb.PredictReply(model_id=model.id), None
        began = reduced_at = time.perf_counter()
        try:
            request = pb.PredictRequest.FromString(message)
            reply.sequence = request.sequence
            reduced = wire.reduced_frame(request, model.spec)
            reduced_at = time.perf_counter()
            prediction = model.predict_reduced(reduced, wire.speed_in(request))
            wire.put_prediction(prediction, reply)
        except DecodeError:
            reply.error.message = (
                "the message is not a PredictRequest; generate the client from steering.proto"
            )
        except FrameError as error:
            reply.error.message = str(error)
            if isinstance(error, wire.RecipeChanged):
                reply.error.new_recipe.CopyFrom(wire.recipe_of(model.spec))
        except Exception:
            logger.exception("A frame could not be answered")
            reply.error.message = "the daemon failed on this frame; its log says why"
        return Answer(reply, prediction, began, reduced_at, time.perf_counter())

    def count(self, answer: Answer, arrived: float) -> None:
        """Call it on the event loop, which alone touches the tally."""
        _, prediction, began, reduced, ended = answer
        if prediction:
            self._tally.add_prediction(
                prediction.unfamiliar, (began - arrived, reduced - began, ended - reduced)
            )
        else:
            self._tally.counts["errors"] += 1
