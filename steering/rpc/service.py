"""The calls of steering.proto, on one event loop."""

import asyncio
import hmac
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Any, NoReturn, TypeAlias

import grpc
from google.protobuf.message import DecodeError

from steering.errors import FrameError
from steering.rpc import wire
from steering.rpc.answering import Answerer
from steering.rpc.local_listener import LocalListener
from steering.rpc.reloading import ServedModel
from steering.rpc.streams import MAX_STREAMS, Streams
from steering.rpc.tally import Tally
from steering.v1 import steering_pb2 as pb

Context: TypeAlias = "grpc.aio.ServicerContext[Any, Any]"

SERVICE_NAME = pb.DESCRIPTOR.services_by_name["Steering"].full_name
MAX_UNARY_CALLS = 64  # being worked on at once; more would only queue
QUICK_SECONDS = 0.001  # frames quicker than this hold up nobody, and a thread would double their time


class _Slot:
    """A stream's newest unanswered frame."""

    def __init__(self) -> None:
        self.message: bytes | None = None
        self.arrived = self.answered = time.perf_counter()
        self.skipped = 0
        self.ended = False
        self.changed = asyncio.Event()
        self._task = asyncio.current_task()

    def end(self) -> None:
        self.ended = True
        self.changed.set()

    def drop(self) -> None:
        if self._task:
            self._task.cancel()  # it may be stuck writing to a client that does not read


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
        self._answerer, self.streams = Answerer(served, tally), Streams()
        self.local = LocalListener(self._answerer, self.streams)
        self._unary_calls = 0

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
        report.streams = len(self.streams)
        return report

    async def _drive(self, _requests: object, context: Context) -> None:
        await self._authorise(context)
        slot = _Slot()
        if not self.streams.admit(slot):
            await self._refuse(context, f"it has its limit of {MAX_STREAMS} streams; add workers or replicas")
        reader = asyncio.create_task(self._read(context, slot))
        try:
            await self._answer_stream(context, slot)
        finally:
            reader.cancel()
            self.streams.forget(slot)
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
            message, arrived, skipped = slot.message, slot.arrived, slot.skipped
            slot.message, slot.skipped = None, 0
            if quick and not behind:
                answer = self._answerer.answer(message)
            else:
                answer = await self._answerer.answer_in_thread(message)
            self._answerer.count(answer, arrived)
            quick = answer.ended - answer.began < QUICK_SECONDS
            answer.reply.skipped = skipped
            if len(self.streams) > 1:  # frames that came together leave together, with warmer caches
                await asyncio.sleep(0)
            try:
                await context.write(answer.reply)
            except grpc.aio.BaseError:
                return
            slot.answered = time.perf_counter()

    async def _predict(self, message: bytes, context: Context) -> pb.PredictReply:
        async with self._unary_call(context):
            arrived = time.perf_counter()
            answer = await self._answerer.answer_in_thread(message)
            self._answerer.count(answer, arrived)
            return answer.reply

    async def _explain(self, message: bytes, context: Context) -> pb.Explanation:
        async with self._unary_call(context):
            try:
                return await self._answerer.explain(message)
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
            local_key=self.local.key,
        )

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
