"""The browser view: watch the car, take the wheel, teach it."""

from simulator_client.cockpit.cockpit import Cockpit

__all__ = ["Cockpit"]
