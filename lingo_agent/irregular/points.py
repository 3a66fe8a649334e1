"""NMF of non-negative points with real-valued coordinates. Coordinates are (points, axes); shares (points, rank)."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from lingo_agent import limits
from lingo_agent.dsp.spectra import Array
from lingo_agent.errors import LingoError
from lingo_agent.irregular.grid import Grid
from lingo_agent.irregular.starts import searched_start
from lingo_agent.irregular.updates import factorise

type Sigma = float | Sequence[float | None] | Array | None
REPEATS = 4  # an axis whose values occur this often on average is taken for a regular one


class Profile(NamedTuple):
    """One axis: its distinct coordinates in order, (places,), and each component's energy there, (places, rank)."""

    at: Array
    energy: Array


def nmf_points(
    coordinates: Array,
    energy: Array,
    rank: int,
    sigma: Sigma = None,
    iterations: int = 50,
    start: Array | None = None,
    seed: int = 0,
) -> Array:
    """Each component's share of each point; a point's shares sum to one.

    `sigma` is the kernel's width, for all axes or for each: 0 makes an axis discrete, and None takes the width from
    the data. Without shares to `start` from, a start is searched for; put time last for that.
    """
    coordinates, energy = _checked_points(coordinates, energy)
    for name, count, least in (("rank", rank, 1), ("iterations", iterations, 1), ("seed", seed, 0)):
        if not isinstance(count, Integral) or count < least:
            raise LingoError(f"{name} {count!r} is not a whole number from {least} up")
    if rank > limits.MAX_RANK or rank * len(energy) > limits.MAX_VALUES:
        raise LingoError(
            f"rank {rank} for {len(energy):,} points is past the limit of rank {limits.MAX_RANK} "
            f"or {limits.MAX_VALUES:,} shares"
        )
    grid, energy = Grid(coordinates, kernel_widths(coordinates, sigma)), energy / (energy.max() or 1)
    if start is None:
        table = searched_start(grid, energy, int(rank), np.random.default_rng(seed))
    else:
        start = _checked_shares("start", start, len(energy), rank)
        if not start.any(axis=1).all():
            raise LingoError("start gives some points to no component; each row needs a positive share")
        table = grid.table(energy, start / start.sum(axis=1, keepdims=True))
    return factorise(grid, energy, table, iterations)[0]


def point_profiles(coordinates: Array, energy: Array, shares: Array, sigma: Sigma = None) -> list[Profile]:
    """Each component's energy along each axis, smoothed by the kernel: the paper's V and G."""
    coordinates, energy = _checked_points(coordinates, energy)
    grid = Grid(coordinates, kernel_widths(coordinates, sigma))
    smoothed = grid.smooth(grid.table(energy, _checked_shares("shares", shares, len(energy))))
    distinct = (np.unique(values, return_index=True) for values in coordinates.T)
    return [Profile(at, grid.read(smoothed, axis)[first]) for axis, (at, first) in enumerate(distinct)]


def kernel_widths(coordinates: Array, sigma: Sigma = None) -> Array:
    """(axes,): the given widths, with one from the data in place of each None."""
    coordinates = _checked_coordinates(coordinates)
    given = np.array(sigma, object)
    if given.shape not in ((), coordinates.shape[1:]):
        raise LingoError(f"sigma has {given.size} widths for {coordinates.shape[1]} axes; give one, or one for each")
    axes = zip(coordinates.T, np.broadcast_to(given, coordinates.shape[1]), strict=True)
    return _non_negative("sigma", [_width(values) if width is None else width for values, width in axes])


def _width(values: Array) -> float:
    """A row of a square matrix holds the root of the number of entries; a typical kernel is to span as many."""
    ordered, span = np.sort(values), int(np.sqrt(len(values)))
    if REPEATS * (1 + np.count_nonzero(np.diff(ordered))) <= len(values) or len(values) == 1:
        return 0.0
    return float(np.median(ordered[span:] - ordered[:-span]) / 2)


def _checked_points(coordinates: Array, energy: Array) -> tuple[Array, Array]:
    coordinates, energy = _checked_coordinates(coordinates), _non_negative("energy", energy)
    if energy.shape != (len(coordinates),):
        raise LingoError(f"lengths differ: {len(coordinates)} rows of coordinates, but energy of shape {energy.shape}")
    return coordinates, energy


def _checked_coordinates(coordinates: Array) -> Array:
    coordinates = _finite("coordinates", coordinates)
    if coordinates.ndim not in (1, 2) or not coordinates.size:
        raise LingoError(f"coordinates must be shaped (points, axes) and not be empty; found {coordinates.shape}")
    return coordinates.reshape(len(coordinates), -1)


def _checked_shares(name: str, shares: Array, points: int, rank: int | None = None) -> Array:
    shares = _non_negative(name, shares)
    if shares.ndim != 2 or shares.shape != (points, rank or shares.shape[1]):
        raise LingoError(f"{name} has shape {shares.shape}, not ({points}, {rank or 'rank'})")
    return shares


def _non_negative(name: str, values: Any) -> Array:
    checked = _finite(name, values)
    if (checked < 0).any():
        raise LingoError(f"{name} holds negative values, down to {checked.min():g}")
    return checked


def _finite(name: str, values: Any) -> Array:
    try:
        checked = np.asarray(values).astype(np.float64, casting="same_kind", copy=False)
    except TypeError, ValueError:
        raise LingoError(f"{name} must be real numbers, in rows of equal length") from None
    if not np.isfinite(checked).all():
        raise LingoError(f"{name} holds NaN or infinite values")
    return checked
