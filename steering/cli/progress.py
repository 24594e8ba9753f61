"""Live progress on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn


@contextmanager
def progress() -> Iterator[Callable[[str, float], None]]:
    """Gives `update(text, share_done)`. Off a terminal, each new stage is one plain line instead.

    A stage is the text up to its first colon.
    """
    console = Console(stderr=True)
    columns = (BarColumn(20), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bar:
        task, stage = bar.add_task("", total=1), ""

        def update(text: str, done: float) -> None:
            nonlocal stage
            if console.is_terminal:
                bar.update(task, description=text, completed=done)
            elif stage != (stage := text.partition(":")[0]):
                console.out(stage, highlight=False)

        yield update
