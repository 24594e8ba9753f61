"""Certificates and tokens, for both ends."""

import os
import ssl
from dataclasses import dataclass, field
from pathlib import Path

import grpc

from steering.address import is_loopback
from steering.errors import SteeringError

TOKEN_VARIABLE = "STEERING_TOKEN"


@dataclass(frozen=True)
class Security:
    """`cert` and `key` are this end's own; `ca` is the authority that must have signed the other end's."""

    cert: str | Path | None = None
    key: str | Path | None = None
    ca: str | Path | None = None
    token: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if bool(self.cert) != bool(self.key):
            raise SteeringError("a certificate needs its key; give both --tls-cert and --tls-key")
        if self.token is not None and not (self.token and self.token.isascii() and self.token.isprintable()):
            raise SteeringError("the token must be one line of printable ASCII, and not empty")
        # gRPC reports a bad file only as a failure to bind or connect, so have it read here first.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER) if self.cert or self.ca else None
        try:
            if context and self.cert:
                context.load_cert_chain(self.cert, self.key, password="")
            if context and self.ca:
                context.load_verify_locations(self.ca)
        except OSError as error:
            names = ", ".join(str(path) for path in (self.cert, self.key, self.ca) if path)
            raise SteeringError(
                f"cannot load {names}: {error.strerror}. Give PEM files, and the certificate's own "
                "key with no passphrase"
            ) from None

    @property
    def metadata(self) -> tuple[tuple[str, str], ...]:
        return (("authorization", f"Bearer {self.token}"),) if self.token else ()

    def for_client(self, host: str) -> grpc.ChannelCredentials | None:
        if self.ca or self.cert:
            return grpc.ssl_channel_credentials(_read(self.ca), _read(self.key), _read(self.cert))
        if self.token and not is_loopback(host):
            raise SteeringError(f"the token would go to {host} unencrypted; give --tls-ca as well")
        return None

    def for_server(self, host: str, insecure: bool) -> grpc.ServerCredentials | None:
        if not (is_loopback(host) or insecure or (self.cert and (self.token or self.ca))):
            raise SteeringError(
                f"{host} can be reached from other machines. Give --tls-cert and --tls-key with "
                "--token-file or --tls-ca, or --insecure on a network that you trust"
            )
        if self.cert and self.key:
            pair = (Path(self.key).read_bytes(), Path(self.cert).read_bytes())
            return grpc.ssl_server_credentials([pair], _read(self.ca), require_client_auth=bool(self.ca))
        if self.ca:
            raise SteeringError("client certificates need TLS; give --tls-cert and --tls-key as well")
        return None


def read_token(file: str | Path | None) -> str | None:
    """Never from the command line, which other users of the machine can read."""
    if file:
        return Path(file).read_text(encoding="utf-8-sig", errors="replace").strip()
    return os.environ.get(TOKEN_VARIABLE, "").strip() or None


def _read(path: str | Path | None) -> bytes | None:
    return Path(path).read_bytes() if path else None
