"""The real steps on in-memory ports, in virtual time. The same seed gives the same run."""

from tests.simulation.world.latencies import Latencies
from tests.simulation.world.world import World

__all__ = ["Latencies", "World"]
