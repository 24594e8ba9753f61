"""Options that mean the same in every command."""

import json
import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import click

from steering.errors import SteeringError

Function = TypeVar("Function", bound=Callable[..., Any])

FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False)


class Number(click.FloatRange):
    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


def together(*decorators: Callable[[Any], Any]) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def from_environment(name: str, **settings: Any) -> Callable[[Function], Function]:
    """An option that the variable STEERING_<NAME> can also set."""
    variable = "STEERING_" + name.removeprefix("--").replace("-", "_").upper()
    return click.option(name, envvar=variable, show_envvar=True, **settings)


as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document instead of text.")
force = click.option("--force", is_flag=True, help="Replace an output file that exists.")
full_lock = click.option(
    "--full-lock",
    type=Number(0, min_open=True),
    metavar="DEGREES",
    help="For labels in degrees: the angle that counts as steering 1.",
)
logs = together(click.argument("logs", metavar="LOG...", nargs=-1, required=True), full_lock)
store = click.option(
    "--store", type=FOLDER, metavar="DIR", required=True, help="The folder of model versions."
)
security = together(
    from_environment("--tls-ca", type=EXISTING_FILE, help="Trust the other end if this authority signed it."),
    from_environment("--tls-cert", type=EXISTING_FILE, help="This end's own certificate."),
    from_environment("--tls-key", type=EXISTING_FILE, help="The key of that certificate."),
    from_environment("--token-file", type=EXISTING_FILE, help="Holds the token; or set STEERING_TOKEN."),
)
MODEL_HELP = "A model file, or a bundled model: track or car-racing."


def check_output(path: Path | None, replace: bool) -> None:
    """Call before the work, so that no result is lost for want of a place to put it."""
    if path and path.exists() and not replace:
        raise SteeringError(f"{path} exists; choose another name, or add --force to replace it")
    if path and not path.parent.is_dir():
        raise SteeringError(f"the folder {path.parent} does not exist; make it first")


def show(document: object, lines: Iterable[tuple[str, object]], as_json: bool) -> None:
    """Print a result: the document as JSON, or the labelled lines for people."""
    if as_json:
        click.echo(json.dumps(document, indent=2))
        return
    rows = list(lines)
    width = max((len(label) for label, _ in rows), default=0)
    for label, value in rows:
        # Names from logs may hold control characters, which a terminal would obey.
        text = "".join(character if character.isprintable() else "?" for character in str(value))
        click.echo(f"{click.style(label.ljust(width), bold=True)}  {text}")
