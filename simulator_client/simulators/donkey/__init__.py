"""The Donkey Car simulator, also known as sdsandbox."""

from simulator_client.simulators.donkey.simulator import Donkey

__all__ = ["Donkey"]
