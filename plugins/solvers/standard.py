"""Standard NMF: Torabi et al. (2025), eq. 1, under the Kullback-Leibler divergence."""

from numpy.random import Generator

from lingo_agent import Recording, Separation, Solver, hookimpl
from lingo_agent_plugins.shared.paper import Detection, Plain, separate, suits


def solve(recording: Recording, parameters: Plain, rng: Generator) -> Separation:
    """Plain NMF, a baseline; the part that pulses like a heart is called the heart."""
    return separate(recording, parameters, (Detection(), Detection()), rng)


@hookimpl
def lingo_solvers() -> list[Solver]:
    return [Solver("standard", Plain, solve, suits=suits)]
