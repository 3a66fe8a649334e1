"""The compiled loops. A table is (nodes, rank); on each axis a point lies between nodes `below` and `below + 1`."""

import numpy as np
from numba import njit

from lingo_agent.dsp.spectra import Array

FLOOR = 1e-40  # keeps products clear of zero and of slow denormal numbers
BLOCK = 2048  # points whose shares stay in the cache between gathering and spreading


@njit(cache=True, fastmath=True, error_model="numpy")
def spread(below: Array, fraction: Array, energy: Array, shares: Array, table: Array) -> None:
    """Add each point's energy to its nodes, divided among the components by its shares."""
    for point in range(len(below)):
        for axis in range(below.shape[1]):
            node = below[point, axis]
            upper = energy[point] * fraction[point, axis]
            lower = energy[point] - upper
            for z in range(table.shape[1]):
                table[node, z] += lower * shares[point, z]
                table[node + 1, z] += upper * shares[point, z]


@njit(cache=True, fastmath=True, error_model="numpy")
def gather(below: Array, fraction: Array, factors: Array, mass: Array, shares: Array, fit: Array) -> None:
    """Fill `shares` with the product of the factors at each point, scaled to sum to one, and `fit` with the scale."""
    axes, rank = below.shape[1], len(mass)
    for point in range(len(below)):
        for z in range(rank):
            shares[point, z] = mass[z]
        fit[point] = 1.0
        for axis in range(axes):
            node, upper, total = below[point, axis], fraction[point, axis], 0.0
            for z in range(rank):
                value = shares[point, z] * (
                    factors[node, z] + upper * (factors[node + 1, z] - factors[node, z]) + FLOOR
                )
                shares[point, z] = value
                total += value
            if axis % 4 == 3 or axis == axes - 1:  # more factors than this could underflow
                fit[point] *= total
                scale = 1 / total
                for z in range(rank):
                    shares[point, z] *= scale


@njit(cache=True, nogil=True)
def refill(below: Array, fraction: Array, energy: Array, factors: Array, mass: Array, table: Array) -> Array:
    """Empty the table, then gather and spread a block of points at a time."""
    table.fill(0)
    shares, fit = np.empty((BLOCK, len(mass))), np.empty(BLOCK)
    for first in range(0, len(energy), BLOCK):
        block = slice(first, first + BLOCK)
        gather(below[block], fraction[block], factors, mass, shares, fit)
        spread(below[block], fraction[block], energy[block], shares, table)
    return table


@njit(cache=True, fastmath=True, error_model="numpy")
def smooth(position: Array, taps: Array, table: Array, smoothed: Array) -> Array:
    """Convolve along the nodes, which stand at increasing whole `position`s with gaps between them."""
    first = 0
    for node in range(len(position)):
        for z in range(table.shape[1]):
            smoothed[node, z] = 0
        while position[node] - position[first] >= len(taps):
            first += 1
        for other in range(first, len(position)):
            distance = abs(position[other] - position[node])
            if distance >= len(taps):
                break
            tap = taps[distance]
            for z in range(table.shape[1]):
                smoothed[node, z] += tap * table[other, z]
    return smoothed
