"""The multiplicative update of Smaragdis and Kim (2013), eq. 5."""

from lingo_agent.dsp.spectra import Array
from lingo_agent.irregular.grid import Grid
from lingo_agent.irregular.kernels import FLOOR


def factorise(grid: Grid, energy: Array, table: Array, iterations: int) -> tuple[Array, Array]:
    """The factors and masses from which `grid.shares` gives the shares after this many updates, at least one."""
    for _ in range(iterations - 1):
        table = grid.next_table(energy, *_factors(grid, table))
    return _factors(grid, table)


def _factors(grid: Grid, table: Array) -> tuple[Array, Array]:
    """The paper's V and G, (nodes, rank), each divided by its component's energy, and those energies, (rank,).

    Eq. 5 leaves the division out, and the strongest component would then take everything.
    """
    mass, smoothed = table[grid.axes[0]].sum(axis=0) + FLOOR, grid.smooth(table)
    smoothed /= mass
    return smoothed, mass
