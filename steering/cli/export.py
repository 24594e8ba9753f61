from pathlib import Path

import click

from steering.cli import options
from steering.errors import missing_extra
from steering.files import write_atomically
from steering.model_file import load_model


@click.command()
@click.argument("model")
@click.option("--onnx", type=options.FILE, required=True, help="The file to write.")
@options.force
@options.as_json
def export(model: str, onnx: Path, force: bool, as_json: bool) -> None:
    """Write MODEL with its preprocessing as one ONNX graph, from an RGB frame to the angle.

    \b
    Example:
      steering export car.safetensors --onnx car.onnx
    """
    options.check_output(onnx, force)
    loaded = load_model(model)
    try:
        from steering.onnx_export import to_onnx
    except ImportError:
        raise missing_extra("Exporting", "onnx") from None
    exported = to_onnx(loaded)
    write_atomically(onnx, exported.SerializeToString())
    inputs, outputs = (
        [value.name for value in values] for values in (exported.graph.input, exported.graph.output)
    )
    lines = [("Inputs", ", ".join(inputs)), ("Outputs", ", ".join(outputs)), ("Saved", onnx)]
    options.show(
        {"model_id": loaded.id, "onnx": str(onnx), "inputs": inputs, "outputs": outputs}, lines, as_json
    )
