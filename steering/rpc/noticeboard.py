"""A private folder through which the workers of one daemon know of each other."""

from contextlib import suppress
from pathlib import Path

from steering.errors import SteeringError
from steering.model import Model
from steering.model_file import load_model, save_model
from steering.v1 import steering_pb2 as pb


class Noticeboard:
    def __init__(self, folder: Path, worker: int | None = None) -> None:
        self._folder = folder
        self._own = folder / f"{worker}.report"
        self._model_file = folder / "last-good.safetensors"
        self._model_id = ""

    def post(self, report: pb.Worker, model: Model) -> None:
        with suppress(OSError, SteeringError):  # a full disk must not stop the cars
            scratch = self._own.with_suffix(".tmp")
            scratch.write_bytes(report.SerializeToString())
            scratch.replace(self._own)
            self.keep_model(model)

    def keep_model(self, model: Model) -> None:
        """A worker that restarts while the user's file is bad must still serve what the others do."""
        if model.id != self._model_id:
            save_model(model, self._model_file)
            self._model_id = model.id

    def last_good_model(self) -> Model | None:
        return load_model(self._model_file) if self._model_file.exists() else None

    def own_report(self) -> pb.Worker | None:
        return pb.Worker.FromString(self._own.read_bytes()) if self._own.exists() else None

    def other_reports(self) -> list[pb.Worker]:
        others = (path for path in self._folder.glob("*.report") if path != self._own)
        return [pb.Worker.FromString(path.read_bytes()) for path in others]
