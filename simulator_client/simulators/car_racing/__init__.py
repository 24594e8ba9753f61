"""Gymnasium's CarRacing-v3, with a teacher."""

from simulator_client.simulators.car_racing.simulator import CarRacing

__all__ = ["CarRacing"]
