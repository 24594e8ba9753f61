from pathlib import Path

import click

from steering.cli import options
from steering.store import Store


@click.group()
def models() -> None:
    """List, promote and roll back the models in a store. A daemon serving the store follows.

    \b
    Example:
      steering models list --store fleet
    """


@models.command("list")
@options.store
@options.as_json
def list_versions(store: Path, as_json: bool) -> None:
    """List the versions; * marks the current one.

    \b
    Example:
      steering models list --store fleet
    """
    opened = Store(store)
    opened.current_model_file()
    current = opened.current
    document = [
        {"version": each, "current": each == current, **opened.record(each)} for each in opened.versions()
    ]
    lines = [
        (
            f"{'*' if entry['current'] else ' '} {entry['version']}",
            "{model_id}  {created}  {reason}".format_map(entry),
        )
        for entry in document
    ]
    options.show(document, lines, as_json)


@models.command()
@click.argument("version", type=int)
@options.store
@options.as_json
def promote(version: int, store: Path, as_json: bool) -> None:
    """Make VERSION the current model.

    \b
    Example:
      steering models promote 3 --store fleet
    """
    Store(store).promote(version)
    _show_current(Store(store), version, as_json)


@models.command()
@options.store
@options.as_json
def rollback(store: Path, as_json: bool) -> None:
    """Go back to the model that was current before this one.

    \b
    Example:
      steering models rollback --store fleet
    """
    _show_current(Store(store), Store(store).rollback(), as_json)


def _show_current(store: Store, version: int, as_json: bool) -> None:
    model_id = store.record(version)["model_id"]
    options.show(
        {"version": version, "model_id": model_id}, [("Current", f"version {version}, {model_id}")], as_json
    )
