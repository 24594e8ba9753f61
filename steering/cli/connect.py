"""The client behind `--server`."""

from typing import TYPE_CHECKING, TypedDict

if TYPE_CHECKING:
    from steering.rpc.client import Client


class SecurityOptions(TypedDict, total=False):
    tls_ca: str | None
    tls_cert: str | None
    tls_key: str | None
    token_file: str | None


def connect(server: str, security: SecurityOptions) -> "Client":
    from steering.rpc.client import Client  # gRPC takes 60 ms to load, and `--model` needs none of it
    from steering.rpc.security import read_token

    return Client(
        server,
        tls_ca=security.get("tls_ca"),
        tls_cert=security.get("tls_cert"),
        tls_key=security.get("tls_key"),
        token=read_token(security.get("token_file")),
    )
