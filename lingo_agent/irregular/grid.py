"""Gaussian kernels in time linear in the points: share each point between two nodes, convolve, and read back."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from lingo_agent.dsp.spectra import Array
from lingo_agent.irregular import kernels

STEPS = 5  # nodes to a kernel width
REACH = 3 * STEPS + 3  # in nodes; points further apart than three widths ignore each other
# Sharing and reading back each blur by a sixth of a squared step, so the taps are that much narrower.
TAPS = np.exp(-(np.arange(REACH - 2) ** 2) / (STEPS**2 - 2 / 3))
HALVED_ABOVE = 200_000  # points; always two threads, so that rounding does not depend on the cores


class Grid:
    """The nodes of all axes, one axis after another. Only nodes next to a point exist, so gaps cost nothing."""

    def __init__(self, coordinates: Array, sigma: Array) -> None:
        self.below = np.empty(coordinates.shape, np.uint32)
        self.fraction = np.empty(coordinates.shape, np.float32)
        self.axes: list[slice] = []
        positions, nodes, end = [], 0, 0
        for axis, width in enumerate(sigma):
            position, below, self.fraction[:, axis] = _nodes(coordinates[:, axis], width)
            self.below[:, axis] = below + nodes
            self.axes.append(slice(nodes, nodes + len(position)))
            positions.append(position + end)
            nodes, end = nodes + len(position), end + position[-1] + REACH
        self.position = np.concatenate(positions)

    def table(self, energy: Array, shares: Array) -> Array:
        """(nodes, rank): each component's energy at each node."""
        table = np.zeros((len(self.position), shares.shape[1]))
        kernels.spread(self.below, self.fraction, energy, np.ascontiguousarray(shares, np.float64), table)
        return table

    def smooth(self, table: Array, out: Array | None = None) -> Array:
        """Multiply by the kernels, the paper's D."""
        return kernels.smooth(self.position, TAPS, table, np.empty_like(table) if out is None else out)

    def read(self, table: Array, axis: int) -> Array:
        """(points, rank): one axis of a table, at each point."""
        below, upper = self.below[:, axis], self.fraction[:, axis, None]
        return np.asarray((1 - upper) * table[below] + upper * table[below + 1])

    def shares(self, factors: Array, mass: Array) -> tuple[Array, Array]:
        """The paper's P, (points, rank), and the model's density at each point."""
        shares, fit = np.empty((len(self.below), len(mass))), np.empty(len(self.below))
        kernels.gather(self.below, self.fraction, factors, mass, shares, fit)
        return shares, fit

    def refill(self, table: Array, energy: Array, factors: Array, mass: Array) -> None:
        """Overwrite a table with that of `shares`, without holding the shares of all points."""

        def fill(part: slice, out: Array) -> Array:
            return kernels.refill(self.below[part], self.fraction[part], energy[part], factors, mass, out)

        if len(energy) <= HALVED_ABOVE:
            fill(slice(None), table)
            return
        with ThreadPoolExecutor(1) as pool:
            second = pool.submit(fill, slice(len(energy) // 2, None), np.empty_like(table))
            fill(slice(len(energy) // 2), table)
            table += second.result()


def _nodes(values: Array, width: float) -> tuple[Array, Array, Array]:
    """The nodes' positions, the node below each value, and how far each value lies towards the next."""
    distinct, which = np.unique(values, return_inverse=True)
    with np.errstate(over="ignore", divide="ignore"):
        gaps = np.minimum(np.diff(distinct) / width * STEPS, REACH)
    # A value out of reach of the one before starts afresh on a node. If it stands alone, it needs no second node.
    place = np.concatenate([[0], np.cumsum(gaps)])
    afresh = np.concatenate([[True], gaps == REACH])
    first = np.maximum.accumulate(place * afresh)
    fraction, cell = np.modf(place - first)
    cell = (cell + np.ceil(first) + np.cumsum(afresh)).astype(np.int64)
    position = np.sort(np.concatenate([cell, cell[fraction > 0] + 1, cell[-1:] + 1]), kind="stable")
    position = position[np.diff(position, prepend=-1) > 0]
    return position, np.take(np.searchsorted(position, cell), which), fraction[which]
