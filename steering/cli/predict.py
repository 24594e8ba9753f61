from contextlib import ExitStack
from typing import Unpack

import click

from steering.cli import options
from steering.cli.connect import SecurityOptions, connect
from steering.errors import FrameError
from steering.frames import MAX_FRAME_BYTES
from steering.model_file import load_model


@click.command()
@click.argument("images", metavar="IMAGE...", nargs=-1, required=True)
@click.option("--model", metavar="MODEL", help=options.MODEL_HELP)
@click.option("--server", metavar="HOST:PORT", help="Ask this daemon instead.")
@click.option(
    "--speed", type=options.Number(0), metavar="M/S", help="The car's speed, if the model takes it."
)
@options.security
@options.as_json
def predict(
    images: tuple[str, ...],
    model: str | None,
    server: str | None,
    speed: float | None,
    as_json: bool,
    **security: Unpack[SecurityOptions],
) -> None:
    """Print the steering for JPEG or PNG files: -1 is full left, +1 is full right.

    A bad file is reported and the others are answered; the exit status is then 1.

    \b
    Example:
      steering predict frame.jpg --model car.safetensors
    """
    if bool(model) == bool(server):
        raise click.UsageError("give either --model MODEL or --server HOST:PORT")
    document: list[dict[str, object]] = []
    lines = []
    with ExitStack() as stack:
        predictor = load_model(model) if model else stack.enter_context(connect(str(server), security))
        for image in images:
            try:
                with open(image, "rb") as file:
                    prediction = predictor.predict(file.read(MAX_FRAME_BYTES + 1), speed)
            except (FrameError, OSError) as error:
                cause = error.strerror if isinstance(error, OSError) else str(error)
                click.echo(f"Error: {image}: {cause}", err=True)
                document.append({"image": image, "steering": None, "error": cause})
            else:
                document.append({"image": image, **prediction._asdict()})
                lines.append((f"{prediction.steering:+.4f}", image + " (unfamiliar)" * prediction.unfamiliar))
    options.show(document, lines, as_json)
    if len(lines) < len(images):
        raise click.exceptions.Exit(1)
