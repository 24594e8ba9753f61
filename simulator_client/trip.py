"""Everything that decides how episodes are driven, in a form that can be sent to another process."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, dataclass, field
from typing import Literal, Self

from simulator_client.disturbance import Troubles
from simulator_client.governor import DEADLINE, Governor
from simulator_client.loop import DriveLoop
from simulator_client.pilots import BackgroundPilot, ExpertPilot, ModelPilot, NoPilot, Pilot
from simulator_client.recording import Recording
from simulator_client.simulator import Simulator
from simulator_client.simulators import open_simulator
from simulator_client.step import Watcher
from steering.cli.connect import SecurityOptions, connect
from steering.errors import SteeringError
from steering.model import Model


@dataclass(frozen=True)
class Trip:
    sim: str = "track"
    sim_address: str | None = None
    scene: str | None = None
    pilot: Literal["model", "expert", "human"] = "model"
    server: str | None = None  # without one, a model pilot predicts in this process
    security: SecurityOptions = field(default_factory=SecurityOptions)
    speed: float | None = None
    throttle: float | None = None
    deadline: float = DEADLINE
    troubles: Troubles = Troubles()
    record: str | None = None

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        return cls(**fields | {"troubles": Troubles(**fields["troubles"])})

    def open_simulator(self) -> Simulator:
        return open_simulator(self.sim, self.sim_address, self.scene)

    @contextmanager
    def loop(
        self, simulator: Simulator, model: Model | None = None, real_time: bool = False
    ) -> Iterator[DriveLoop]:
        with ExitStack() as stack:
            pilot = stack.enter_context(closing(self._pilot(simulator, model, real_time, stack)))
            watchers: list[Watcher] = []
            watchers += (
                [stack.enter_context(closing(Recording(self.record, simulator)))] if self.record else []
            )
            governor = Governor(simulator, self.speed, self.throttle, self.deadline)
            yield DriveLoop(simulator, pilot, governor, self.troubles, watchers, real_time)

    def _pilot(self, simulator: Simulator, model: Model | None, real_time: bool, stack: ExitStack) -> Pilot:
        if self.pilot == "human":
            return NoPilot()
        if self.pilot == "expert":
            if not simulator.has_teacher:
                raise SteeringError(f"{self.sim} has no teacher; drive it yourself with --pilot human")
            return ExpertPilot()
        predictor = stack.enter_context(connect(self.server, self.security)) if self.server else model
        assert predictor, "a model pilot needs a server or a model"
        return (ModelPilot if simulator.lock_step and not real_time else BackgroundPilot)(predictor)
