#!/usr/bin/env bash
# Writes steering/v1/. The oldest supported grpcio-tools is used, as newer stubs refuse older protobuf.
set -euo pipefail
cd "$(dirname "$0")/.."
uv tool run --quiet --from grpcio-tools==1.73.1 python -m grpc_tools.protoc -I proto \
    --python_out=. --pyi_out=. --grpc_python_out=. proto/steering/v1/steering.proto
