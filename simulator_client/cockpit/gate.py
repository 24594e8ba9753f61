"""Who may come in, and the files that they get."""

import re
import secrets
from http import HTTPStatus
from importlib.resources import files
from pathlib import PurePath

from websockets.asyncio.server import ServerConnection
from websockets.datastructures import Headers
from websockets.http11 import Request, Response

# Any port, because a port forward may change it. Any other name may be a site that rebound its DNS to us.
LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",  # the address holds the token
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
    "Connection": "close",
}


class Gate:
    """Everything is served under /TOKEN/, so the page's relative links carry the token too."""

    def __init__(self) -> None:
        self.token = secrets.token_urlsafe(16)
        self._files = {
            file.name: (media_type, file.read_bytes())
            for file in (files(__package__) / "static").iterdir()
            if (media_type := MEDIA_TYPES.get(PurePath(file.name).suffix))
        }

    def answer(self, _connection: ServerConnection, request: Request) -> Response | None:
        """None lets the request become a WebSocket."""
        token, slash, name = request.path.removeprefix("/").partition("/")
        host, origin = (",".join(request.headers.get_all(header)) for header in ("Host", "Origin"))
        if not LOOPBACK_HOST.fullmatch(host):
            return _refusal(HTTPStatus.FORBIDDEN, "Open the cockpit as 127.0.0.1 or localhost.")
        if (origin or name == "socket") and origin != f"http://{host}":
            return _refusal(HTTPStatus.FORBIDDEN, "Only the cockpit's own page may connect.")
        if not (slash and secrets.compare_digest(token.encode(errors="replace"), self.token.encode())):
            return _refusal(HTTPStatus.FORBIDDEN, "Open the whole address that `steering drive` printed.")
        if name == "socket":
            return None
        if file := self._files.get(name or "index.html"):
            return _response(HTTPStatus.OK, *file)
        return _refusal(HTTPStatus.NOT_FOUND, "There is no such file.")


def _refusal(status: HTTPStatus, reason: str) -> Response:
    return _response(status, "text/plain", f"{reason}\n".encode())


def _response(status: HTTPStatus, media_type: str, body: bytes) -> Response:
    content = {"Content-Type": f"{media_type}; charset=utf-8", "Content-Length": str(len(body))}
    return Response(status, status.phrase, Headers(HEADERS | content), body)
