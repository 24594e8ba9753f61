"""The `steering` command. It imports only the subcommand that runs."""

import logging
import os
import pkgutil
import sys

import click

from steering.errors import SteeringError

COMMANDS = {
    "drive": ("simulator_client.cli.drive", "Drive a simulator with a model, a teacher or your own hands."),
    "train": ("steering.cli.train", "Fit a model to logged drives."),
    "evaluate": ("steering.cli.evaluate", "Score a model on logged drives."),
    "inspect": ("steering.cli.inspect", "Show what a log or a model holds."),
    "predict": ("steering.cli.predict", "Print the steering angle for image files."),
    "serve": ("steering.cli.serve", "Run the gRPC daemon."),
    "status": ("steering.cli.status", "Ask a daemon how it is doing."),
    "improve": ("simulator_client.cli.improve", "Learn from a simulator's teacher by driving."),
    "retrain": ("simulator_client.cli.retrain", "Train on new logs, and promote the model if it is better."),
    "models": ("steering.cli.models", "List, promote and roll back the models in a store."),
    "export": ("steering.cli.export", "Write a model as ONNX."),
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return pkgutil.resolve_name(f"{COMMANDS[cmd_name][0]}:{cmd_name}") if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except SteeringError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise  # Click ends quietly, as `| head` expects
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(
                f"{where}{error.strerror or error}; check the path and the disk"
            ) from None
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(130)


@click.group(
    cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="steering")
def steering() -> None:
    """Camera frame in, steering angle out.

    \b
    Example:
      steering drive
      steering train my-log --out car.safetensors
      steering serve --model car.safetensors
    """


class _StandardError(logging.Handler):
    """Looks sys.stderr up for each message, so that it prints above a live progress display."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr)


def main() -> None:
    # Set before the libraries load. Our matrices are too small for threads to pay, and idle ones spin.
    for name in ("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(name, "1")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # its failures reach the user as our own errors
    logging.basicConfig(format="%(message)s", handlers=[_StandardError()])
    for package in ("steering", "simulator_client"):
        logging.getLogger(package).setLevel(logging.INFO)
    steering(prog_name="steering")
