"""Where the updates begin. They find only a local optimum, so the start decides the answer.

Along the last axis, usually time, few components are present at once. So each component starts as what the others
leave unexplained in one slice across that axis, and is moved to another slice whenever that makes the points likelier.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from lingo_agent.dsp.spectra import Array
from lingo_agent.irregular.grid import REACH, STEPS, Grid
from lingo_agent.irregular.updates import factorise

CELL = 3  # nodes; points this close on every axis are searched as one
MOST_POINTS = 8000
SLICES_A_COMPONENT = 16
MOVES_A_COMPONENT, MOST_MOVES = 5, 60
ITERATIONS = 15  # after each move
TINY = 1e-300
FAINT = 1e-3  # every component starts with this much of everything, or it could never learn it


class Trial(NamedTuple):
    likelihood: float
    shares: Array
    density: Array


def searched_start(grid: Grid, energy: Array, rank: int, rng: Generator) -> Array:
    """A table to start from. The search runs on an excerpt, so it costs the same for any number of points."""
    places, pooled, cell = _pooled(grid, energy)
    if len(grid.axes) == 1:  # any split of one axis is as likely as another, so it is split at its widest gaps
        cuts = np.sort(np.argsort(-np.diff(places[:, 0]))[: rank - 1])
        return grid.table(energy, np.eye(rank)[np.searchsorted(cuts, cell)] + FAINT)
    _, slices = np.unique(places[:, -1] // STEPS, return_inverse=True)
    chosen = _excerpt(slices, pooled, SLICES_A_COMPONENT * rank, rng)
    shares = np.zeros((len(chosen) + 1, rank))  # the last row stands for all points outside the excerpt
    shares[:-1] = _search(places[chosen], slices[chosen], pooled[chosen], rank, rng)
    row = np.full(len(pooled), len(chosen))
    row[chosen] = np.arange(len(chosen))
    return _softened(grid, grid.table(energy, shares[row[cell]]), grid.table(energy, np.ones((len(energy), 1))))


def _pooled(grid: Grid, energy: Array) -> tuple[Array, Array, Array]:
    """The centres, in nodes, and the energies of the occupied cells, and the cell of each point."""
    cell = np.zeros(len(energy), np.int64)
    along = np.cumsum(np.diff(grid.position // CELL, prepend=0) > 0)
    for below in grid.below.T:
        _, cell = np.unique(cell * (len(along) + 1) + along[below], return_inverse=True)
    weight = energy + 1e-30
    pooled = np.bincount(cell, weight)
    axes = zip(grid.below.T, grid.fraction.T, strict=True)
    places = [np.bincount(cell, weight * (grid.position[below] + fraction)) / pooled for below, fraction in axes]
    return np.stack(places, axis=1), pooled, cell


def _excerpt(slices: Array, energy: Array, count: int, rng: Generator) -> Array:
    """The strongest points of some slices, strong slices being the likelier."""
    strength = np.bincount(slices, energy)
    drawn = np.argsort(rng.exponential(size=len(strength)) / strength)[:count]
    within = np.flatnonzero(np.isin(slices, drawn))
    return within[np.argsort(-energy[within], kind="stable")[:MOST_POINTS]]


def _search(places: Array, slices: Array, energy: Array, rank: int, rng: Generator) -> Array:
    """Add components one by one where the model fits worst, then try moving each in the same way."""
    grid = Grid(places, np.full(places.shape[1], STEPS))
    whole = grid.table(energy, np.ones((len(energy), 1)))
    attainable = _own_density(places, slices, energy) * grid.read(grid.smooth(whole), -1)[:, 0]

    def fitted(shares: Array, iterations: int) -> Trial:
        table = _softened(grid, grid.table(energy, shares), whole)
        shares, density = factorise(grid, energy, table, iterations)
        return Trial(float(energy @ np.log(density + TINY)), shares, density)

    def grown(trial: Trial) -> Trial:
        missing = np.clip(1 - trial.density / (attainable + TINY), FAINT, 1)
        need = np.bincount(slices, energy * missing**2) ** 2
        new = missing * (slices == rng.choice(len(need), p=need / need.sum()))
        return fitted(np.column_stack([trial.shares * (1 - new[:, None]), new]), ITERATIONS)

    best = fitted(np.ones((len(energy), 1)), 1)
    for _ in range(rank - 1):
        best = grown(best)
    for move in range(min(MOVES_A_COMPONENT * rank, MOST_MOVES) if rank > 1 else 0):
        trial = grown(fitted(np.delete(best.shares, move % rank, axis=1), ITERATIONS // 3))
        if trial.likelihood > best.likelihood:
            best = trial._replace(shares=trial.shares[:, np.insert(np.arange(rank - 1), move % rank, rank - 1)])
    return best.shares


def _own_density(places: Array, slices: Array, energy: Array) -> Array:
    """The density along the other axes at each point, if each slice had a component to itself."""
    density, mass = np.ones(len(energy)), np.bincount(slices, energy)[slices]
    for along in places.T[:-1]:
        apart = Grid((along + slices * (along.max() + REACH))[:, None], np.array([STEPS]))
        density *= apart.read(apart.smooth(apart.table(energy, np.ones((len(energy), 1)))), 0)[:, 0] / mass
    return density


def _softened(grid: Grid, table: Array, whole: Array) -> Array:
    """Keep what the components are, and forget where on the last axis they were found. It works in place."""
    table /= table[grid.axes[0]].sum(axis=0) + TINY
    table += FAINT * whole / (whole[grid.axes[0]].sum() + TINY)
    table[grid.axes[-1]] = whole[grid.axes[-1]]
    return table
