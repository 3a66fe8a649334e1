"""Alpha-NMF: Torabi et al. (2025), eqs. 2 to 4."""

from numpy.random import Generator
from pydantic import Field

from lingo_agent import Recording, Separation, Solver, hookimpl
from lingo_agent_plugins.shared.paper import Alpha, Detection, Plain, separate, suits


class Parameters(Plain, frozen=True):
    alpha: Alpha = Field(0.5, description="Alpha of the divergence; higher follows loud sounds more.")


def solve(recording: Recording, parameters: Parameters, rng: Generator) -> Separation:
    """NMF under the alpha-divergence, a baseline."""
    detection = Detection(parameters.alpha)
    return separate(recording, parameters, (detection, detection), rng)


@hookimpl
def lingo_solvers() -> list[Solver]:
    return [Solver("alpha", Parameters, solve, suits=suits)]
