"""The calls of steering.proto, on one event loop."""

import asyncio
import hmac
import logging
import time
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import Any, NoReturn, TypeAlias

import grpc
from google.protobuf.message import DecodeError

from steering.errors import FrameError
from steering.explanation import explain
from steering.rpc import wire
from steering.rpc.reloading import ServedModel
from steering.rpc.tally import Tally
from steering.v1 import steering_pb2 as pb

logger = logging.getLogger(__name__)

Context: TypeAlias = "grpc.aio.ServicerContext[Any, Any]"

SERVICE_NAME = pb.DESCRIPTOR.services_by_name["Steering"].full_name
MAX_STREAMS = 512
MAX_UNARY_CALLS = 64  # being worked on at once; more would only queue
IDLE_SECONDS = 60.0  # a stream that has had no answer for this long is closed...
EVICTION_SECONDS = 2.0  # ...or for this long, if a new one needs its place
QUICK_SECONDS = 0.001  # frames quicker than this hold up nobody, and a thread would double their time


class _Slot:
    """A stream's newest unanswered frame."""

    def __init__(self) -> None:
        self.message: bytes | None = None
        self.arrived = self.answered = time.perf_counter()
        self.skipped = 0
        self.ended = False
        self.changed = asyncio.Event()
        self.task = asyncio.current_task()

    def end(self) -> None:
        self.ended = True
        self.changed.set()


class Service:
    def __init__(
        self,
        served: ServedModel,
        tally: Tally,
        token: str | None,
        other_workers: Callable[[], Sequence[pb.Worker]] = tuple,
    ) -> None:
        self._served, self._tally, self._other_workers = served, tally, other_workers
        self._authorization = f"Bearer {token}".encode() if token else None
        self._slots: set[_Slot] = set()
        self._unary_calls = 0
        self._threads = ThreadPoolExecutor(2, "frames")  # also bounds the memory of frames being decoded

    def handler(self) -> grpc.GenericRpcHandler:
        """Requests come as bytes: a skipped one is never parsed, and a malformed one ends no stream."""
        reply, status = pb.PredictReply.SerializeToString, pb.Status.SerializeToString
        explanation = pb.Explanation.SerializeToString
        return grpc.method_handlers_generic_handler(
            SERVICE_NAME,
            {
                "Drive": grpc.stream_stream_rpc_method_handler(self._drive, None, reply),
                "Predict": grpc.unary_unary_rpc_method_handler(self._predict, None, reply),
                "GetStatus": grpc.unary_unary_rpc_method_handler(self._get_status, None, status),
                "Explain": grpc.unary_unary_rpc_method_handler(self._explain, None, explanation),
            },
        )

    def report(self) -> pb.Worker:
        report = self._tally.report()
        report.model_id, report.reload_error = self._served.model.id, self._served.error
        report.streams = len(self._slots)
        return report

    def close_idle_streams(self, seconds: float = IDLE_SECONDS, most: int | None = None) -> None:
        idle = [slot for slot in self._slots if time.perf_counter() - slot.answered > seconds]
        for slot in sorted(idle, key=lambda slot: slot.answered)[:most]:
            self._slots.discard(slot)
            if slot.task:
                slot.task.cancel()  # it may be stuck writing to a client that does not read

    def drain(self) -> None:
        """Each stream answers the frame that it holds, then ends, and its client moves on."""
        for slot in self._slots:
            slot.end()

    async def _drive(self, _requests: object, context: Context) -> None:
        await self._authorise(context)
        if len(self._slots) >= MAX_STREAMS:
            self.close_idle_streams(EVICTION_SECONDS, most=1)
        if len(self._slots) >= MAX_STREAMS:
            await self._refuse(context, f"it has its limit of {MAX_STREAMS} streams; add workers or replicas")
        slot = _Slot()
        self._slots.add(slot)
        reader = asyncio.create_task(self._read(context, slot))
        try:
            await self._answer_stream(context, slot)
        finally:
            reader.cancel()
            self._slots.discard(slot)
            self._tally.counts["skipped"] += slot.message is not None

    async def _read(self, context: Context, slot: _Slot) -> None:
        try:
            while (message := await context.read()) is not grpc.aio.EOF and not slot.ended:
                if slot.message is not None:
                    slot.skipped += 1
                    self._tally.counts["skipped"] += 1
                slot.message, slot.arrived = message, time.perf_counter()
                slot.changed.set()
        except grpc.aio.BaseError:
            pass  # the call is over already
        finally:
            slot.end()

    async def _answer_stream(self, context: Context, slot: _Slot) -> None:
        quick = False
        while True:
            # With a frame waiting already, the client is ahead of us. Working in a thread then leaves
            # the loop free to read on to its newest frame.
            behind = slot.message is not None
            while slot.message is None:
                if slot.ended:
                    return
                slot.changed.clear()
                await slot.changed.wait()
            message, skipped, slot.message, slot.skipped = slot.message, slot.skipped, None, 0
            reply, seconds = await self._answer(message, slot.arrived, inline=quick and not behind)
            quick = seconds < QUICK_SECONDS
            reply.skipped = skipped
            try:
                await context.write(reply)
            except grpc.aio.BaseError:
                return
            slot.answered = time.perf_counter()

    async def _predict(self, message: bytes, context: Context) -> pb.PredictReply:
        async with self._unary_call(context):
            return (await self._answer(message, time.perf_counter(), inline=False))[0]

    async def _explain(self, message: bytes, context: Context) -> pb.Explanation:
        def work() -> pb.Explanation:
            model, request = self._served.model, pb.PredictRequest.FromString(message)
            reduced = wire.reduced_frame(request, model.spec)
            return wire.explanation_message(explain(model, reduced, wire.speed_in(request)))

        async with self._unary_call(context):
            try:
                return await asyncio.get_running_loop().run_in_executor(self._threads, work)
            except (FrameError, DecodeError) as error:
                await context.abort(grpc.StatusCode.INVALID_ARGUMENT, str(error))

    @asynccontextmanager
    async def _unary_call(self, context: Context) -> AsyncIterator[None]:
        await self._authorise(context)
        if self._unary_calls >= MAX_UNARY_CALLS:
            await self._refuse(context, f"it has its limit of {MAX_UNARY_CALLS} calls in hand; try again")
        self._unary_calls += 1
        try:
            yield
        finally:
            self._unary_calls -= 1

    async def _get_status(self, _message: bytes, context: Context) -> pb.Status:
        await self._authorise(context)
        model, workers = self._served.model, [self.report(), *self._other_workers()]
        return pb.Status(
            model_id=model.id,
            recipe=wire.recipe_of(model.spec),
            needs_speed=model.wiring.uses_speed,
            reload_error=max(worker.reload_error for worker in workers),
            workers=sorted(workers, key=lambda worker: worker.pid),
        )

    async def _answer(self, message: bytes, arrived: float, inline: bool) -> tuple[pb.PredictReply, float]:
        """The reply, and the seconds of work that it took."""
        if inline:
            reply, (began, reduced, ended) = self._work(message)
        else:
            work = asyncio.get_running_loop().run_in_executor(self._threads, self._work, message)
            reply, (began, reduced, ended) = await work
        if reply.HasField("prediction"):
            unfamiliar = reply.prediction.blank or reply.prediction.unfamiliarity > 1
            self._tally.add_prediction(unfamiliar, (began - arrived, reduced - began, ended - reduced))
        else:
            self._tally.counts["errors"] += 1
        return reply, ended - began

    def _work(self, message: bytes) -> tuple[pb.PredictReply, tuple[float, float, float]]:
        model = self._served.model  # read once, so that no answer mixes two models
        reply = pb.PredictReply(model_id=model.id)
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
        return reply, (began, reduced_at, time.perf_counter())

    async def _authorise(self, context: Context) -> None:
        if self._authorization is None:
            return
        offered = next(
            (value for key, value in context.invocation_metadata() or () if key == "authorization"), ""
        )
        if not hmac.compare_digest(str(offered).encode(errors="replace"), self._authorization):
            why = "the token is missing or wrong; give --token-file or set STEERING_TOKEN"
            await self._refuse(context, why, grpc.StatusCode.UNAUTHENTICATED)

    async def _refuse(
        self, context: Context, why: str, code: grpc.StatusCode = grpc.StatusCode.RESOURCE_EXHAUSTED
    ) -> NoReturn:
        self._tally.counts["refusals"] += 1
        await context.abort(code, why)
