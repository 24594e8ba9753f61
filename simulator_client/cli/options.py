"""Options that mean the same in every command that drives."""

import click

SIMULATORS = "track, car-racing, udacity, donkey, replay:PATH or package.module:Class"

cluster = click.option("--cluster", metavar="ADDRESS", help="Run the episodes on this Dask scheduler.")
