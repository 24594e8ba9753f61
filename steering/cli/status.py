from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import click

from steering.address import DEFAULT_ADDRESS
from steering.cli import options
from steering.rpc.connection import Connection
from steering.rpc.security import Security, read_token
from steering.rpc.tally import COUNTS

TIMEOUT = 5.0  # s


@click.command()
@click.option("--server", metavar="HOST:PORT", default=DEFAULT_ADDRESS, show_default=True, help="The daemon.")
@options.security
@options.as_json
def status(
    server: str,
    tls_ca: str | None,
    tls_cert: str | None,
    tls_key: str | None,
    token_file: str | None,
    as_json: bool,
) -> None:
    """Ask a daemon what it serves and how it is doing.

    \b
    Example:
      steering status --server 127.0.0.1:50051
    """
    reply = Connection(server, Security(tls_cert, tls_key, tls_ca, read_token(token_file)), TIMEOUT).status()
    workers = reply.workers
    document = {
        "model_id": reply.model_id,
        "camera": [reply.recipe.camera_width, reply.recipe.camera_height],
        "needs_speed": reply.needs_speed,
        "reload_error": reply.reload_error or None,
        "uptime_seconds": max(worker.uptime_seconds for worker in workers),
        "streams": sum(worker.streams for worker in workers),
        **{name: sum(worker.counts[name] for worker in workers) for name in COUNTS},
        "unfamiliar_share": max(worker.unfamiliar_share for worker in workers),
        "workers": [
            {"pid": each.pid, "model_id": each.model_id, "streams": each.streams} for each in workers
        ],
    }
    options.show(document, _lines(document), as_json)


def _lines(status: dict[str, Any]) -> Iterator[tuple[str, object]]:
    yield "Model", status["model_id"] + (", needs the car's speed" if status["needs_speed"] else "")
    yield "Camera", "{}x{}".format(*status["camera"])
    if status["reload_error"]:
        yield "Not reloaded", status["reload_error"]
    yield "Up", timedelta(seconds=round(status["uptime_seconds"]))
    yield "Workers", f"{len(status['workers'])}, {status['restarts']} restarted"
    yield "Streams", "{streams} open, {refusals} calls refused".format_map(status)
    yield "Frames", "{frames:,} answered, {skipped:,} skipped, {errors:,} bad".format_map(status)
    yield "Unfamiliar", "{unfamiliar_share:.1%} of recent frames".format_map(status)
    yield "Reloads", "{reloads}, and {reload_failures} files refused".format_map(status)
