"""Any Gymnasium environment as a simulator. Copy this file, and change the last class.

steering drive --sim examples.gymnasium_simulator:Racing --model my.safetensors
"""

from abc import abstractmethod
from typing import Any

import gymnasium
import numpy as np

from simulator_client import Command, Observation, Progress, Simulator


class GymnasiumSimulator(Simulator):
    environment: str  # its Gymnasium id

    @abstractmethod
    def action(self, command: Command) -> Any:
        """The command in the environment's action space."""

    def __init__(self) -> None:
        self.env = gymnasium.make(self.environment, render_mode="rgb_array")

    def reset(self, seed: int) -> None:
        self.env.reset(seed=seed)
        self.time, self.progress = 0.0, Progress()

    def observe(self, timeout: float) -> Observation:
        return Observation(np.ascontiguousarray(self.env.render()), self.time, progress=self.progress)

    def apply(self, command: Command) -> None:
        if self.progress.done:  # the stop command that ends every episode
            return
        _, reward, terminated, truncated, _ = self.env.step(self.action(command))
        self.time += 1 / self.env.metadata["render_fps"]
        self.progress = Progress(score=self.progress.score + float(reward), done=terminated or truncated)

    def close(self) -> None:
        self.env.close()


class Racing(GymnasiumSimulator):
    environment = "CarRacing-v3"
    cruise_throttle = 0.02

    def action(self, command: Command) -> Any:
        return np.array([command.steering, command.throttle, command.brake], np.float32)
