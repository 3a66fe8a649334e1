"""The multiplicative update of Smaragdis and Kim (2013), eq. 5."""

import numpy as np

from lingo_agent.dsp.spectra import Array
from lingo_agent.irregular.grid import Grid
from lingo_agent.irregular.kernels import FLOOR


def factorise(grid: Grid, energy: Array, table: Array, iterations: int) -> tuple[Array, Array]:
    """The shares after at least one update, and the model's density at each point. The table is overwritten."""
    factors = np.empty_like(table)  # the paper's V and G
    for left in reversed(range(iterations)):
        mass = table[grid.axes[0]].sum(axis=0) + FLOOR
        grid.smooth(table, out=factors)
        factors /= mass  # eq. 5 leaves this out, and the strongest component would then take everything
        if left:
            grid.refill(table, energy, factors, mass)
    return grid.shares(factors, mass)
