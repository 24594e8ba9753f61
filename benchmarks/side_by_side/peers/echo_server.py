"""The floor: a bare grpcio stream that sends back what it gets."""

import sys
from concurrent.futures import ThreadPoolExecutor

import grpc

if __name__ == "__main__":
    echo = grpc.stream_stream_rpc_method_handler(lambda requests, context: requests)
    server = grpc.server(
        ThreadPoolExecutor(32), [grpc.method_handlers_generic_handler("echo.Echo", {"Echo": echo})]
    )
    server.add_insecure_port(sys.argv[1])
    server.start()
    server.wait_for_termination()
