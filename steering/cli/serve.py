import json
import logging
import sys
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import click

from steering.address import DEFAULT_ADDRESS
from steering.children import follow_parent
from steering.cli import options
from steering.cli.options import from_environment
from steering.model_file import model_path
from steering.rpc import server
from steering.rpc.noticeboard import Noticeboard
from steering.rpc.security import Security, read_token
from steering.rpc.workers import supervise
from steering.store import Store


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        entry = {"time": time, "level": record.levelname.lower(), "pid": record.process}
        return json.dumps(entry | {"message": super().format(record)})


@click.command()
@from_environment("--model", metavar="MODEL", help=f"{options.MODEL_HELP} [default: track]")
@from_environment("--store", type=options.FOLDER, metavar="DIR", help="Serve this store's current model.")
@from_environment("--listen", metavar="HOST:PORT", default=DEFAULT_ADDRESS, show_default=True)
@from_environment("--workers", type=click.IntRange(1, 256), default=1, help="Processes on the port (Linux).")
@from_environment("--metrics", metavar="HOST:PORT", help="Serve Prometheus metrics here.")
@from_environment("--log-format", type=click.Choice(["plain", "json"]), default="plain")
@options.security
@from_environment("--insecure", is_flag=True, help="Allow other machines in without TLS and a token.")
@click.option("--worker", type=(int, Path), hidden=True)
@click.option("--quiet", is_flag=True, hidden=True)
def serve(
    model: str | None,
    store: Path | None,
    listen: str,
    workers: int,
    metrics: str | None,
    log_format: str,
    tls_ca: str | None,
    tls_cert: str | None,
    tls_key: str | None,
    token_file: str | None,
    insecure: bool,
    worker: tuple[int, Path] | None,
    quiet: bool,
) -> None:
    """Run the gRPC daemon. It picks up a changed model by itself, and drains on SIGTERM.

    \b
    Example:
      steering serve --model car.safetensors
    """
    if model and store:
        raise click.UsageError("give --model or --store, not both")
    plain = logging.Formatter("%(asctime)s %(levelname)s %(message)s")
    for handler in logging.getLogger().handlers:
        handler.setFormatter(JsonFormatter() if log_format == "json" else plain)
    if quiet:
        logging.getLogger("steering").setLevel(logging.WARNING)
    follow_parent()
    locate = Store(store).current_model_file if store else partial(model_path, model or "track")
    security = Security(tls_cert, tls_key, tls_ca, read_token(token_file))
    endpoint = server.Endpoint(listen, security, insecure, metrics)
    if worker:
        server.serve(locate, endpoint, Noticeboard(worker[1], worker[0]))
    elif workers > 1:
        supervise(locate, endpoint, workers, sys.argv[1:])
    else:
        server.serve(locate, endpoint)
