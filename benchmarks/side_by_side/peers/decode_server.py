"""The floor for many streams: a bare grpcio server that decodes each JPEG and runs no model."""

import asyncio
import sys

import grpc

from steering.frames import to_gray


async def decode(requests: object, context: grpc.aio.ServicerContext) -> None:
    while (jpeg := await context.read()) is not grpc.aio.EOF:
        await context.write(to_gray(jpeg)[-1, -1:].tobytes())


async def main(address: str) -> None:
    methods = {"Decode": grpc.stream_stream_rpc_method_handler(decode)}
    server = grpc.aio.server(handlers=[grpc.method_handlers_generic_handler("decode.Decode", methods)])
    server.add_insecure_port(address)
    await server.start()
    await server.wait_for_termination()


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
