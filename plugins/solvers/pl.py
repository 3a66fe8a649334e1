"""PL-NMF: Torabi et al. (2025), Algorithm 1."""

from numpy.random import Generator

from lingo_agent import Recording, Separation, Solver, hookimpl
from lingo_agent_plugins.shared.paper import Layered, separate, suits


def solve(recording: Recording, parameters: Layered, rng: Generator) -> Separation:
    """Multilayer alpha-NMF, run once for the heart and once for the lung, which are told apart by periodicity."""
    return separate(recording, parameters, parameters.detections(), rng)


@hookimpl
def lingo_solvers() -> list[Solver]:
    return [Solver("pl", Layered, solve, suits=suits)]
