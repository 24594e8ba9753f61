"""Frames from a simulator, steering back to it."""

from simulator_client.simulator import Command, Intent, Observation, Progress, Simulator

__all__ = ["Command", "Intent", "Observation", "Progress", "Simulator"]
