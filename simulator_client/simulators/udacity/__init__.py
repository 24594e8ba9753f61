"""Udacity's self-driving-car simulator, in autonomous mode."""

from simulator_client.simulators.udacity.simulator import Udacity

__all__ = ["Udacity"]
