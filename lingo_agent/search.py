"""Proposals without a language model, which are also the candidates that a model is shown."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
from numpy.random import Generator

from lingo_agent.errors import LingoError
from lingo_agent.loop import Loop, Proposal
from lingo_agent.toolbox import blamed, noting
from lingo_agent.tools import Solver

EXHAUSTED = "nothing was left to try"
DRAWS = 40  # before a small space counts as exhausted
type Idea = tuple[Solver, Mapping[str, Any], str]


def guided_search(loop: Loop) -> Proposal | str:
    return next(candidates(loop), EXHAUSTED)


def random_search(loop: Loop) -> Proposal | str:
    """The baseline that any tuner has to beat."""
    rng, solvers = _generator(loop), list(loop.solvers.values())
    drawn = (solvers[index] for index in rng.integers(len(solvers), size=DRAWS))
    ideas = ((tool, {axis.name: axis.at(rng.random()) for axis in loop.axes[tool.name]}, "") for tool in drawn)
    return next(_untried(loop, ideas), EXHAUSTED)


def candidates(loop: Loop) -> Iterator[Proposal]:
    """Most promising first: the best solver's own suggestion, other solvers, its other ones, then small steps."""
    others: Iterator[Idea] = (
        (solver, {}, "another solver") for name, solver in loop.solvers.items() if name != loop.best.solver
    )
    suggested = _suggested(loop)
    return _untried(loop, chain(suggested[:1], others, suggested[1:], _nearby(loop)))


def _suggested(loop: Loop) -> list[Idea]:
    solver, best = loop.solvers[loop.best.solver], loop.best.parameters
    if solver.suggest:
        with noting(loop.notes), blamed(solver):
            suggestions = solver.suggest(loop.recording, loop.separation, loop.toolbox.parameters(solver, best))
            return [(solver, {**best, **suggestion.parameters}, suggestion.reason) for suggestion in suggestions]
    return []


def _nearby(loop: Loop) -> Iterator[Idea]:
    rng, best, axes = _generator(loop), loop.best.parameters, loop.axes[loop.best.solver]
    for _ in range(DRAWS if axes else 0):
        moved = [axes[index] for index in rng.permutation(len(axes))[: rng.integers(1, 3)]]
        values = {axis.name: axis.near(best[axis.name], 0.15, rng) for axis in moved}
        yield loop.solvers[loop.best.solver], best | values, "a step from the best"


def _untried(loop: Loop, ideas: Iterator[Idea]) -> Iterator[Proposal]:
    offered: list[tuple[str, dict[str, Any]]] = []
    for solver, values, reason in ideas:
        with suppress(LingoError):  # a solver may refuse a combination of values that are each in range
            proposal = loop.proposal(solver, values, "search", reason)
            if loop.is_new(proposal) and (solver.name, proposal.parameters) not in offered:
                offered.append((solver.name, proposal.parameters))
                yield proposal


def _generator(loop: Loop) -> Generator:
    return np.random.default_rng([loop.toolbox.settings.seed, len(loop.steps)])
