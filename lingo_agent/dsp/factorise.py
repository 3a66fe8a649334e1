"""Nonnegative matrix factorisation under the alpha-divergence: Torabi et al. (2025), eqs. 1 to 4.

The matrix is (rows, columns), W is (rows, rank) and H is (rank, columns). Alpha 1 is Kullback-Leibler.
"""

from collections.abc import Sequence
from functools import reduce
from numbers import Integral, Real

import numpy as np

from lingo_agent import limits
from lingo_agent.dsp.spectra import Array
from lingo_agent.errors import LingoError

BLOCK_VALUES = 2**19  # a block and its ratios stay in the cache, and its products are worth sharing among cores
FLOOR = 1e-10  # of the mean: logarithms stay finite, and products never become denormal, which is slow
LEAST_ALPHA = 1e-7  # stands for 0: the power mean is then the geometric mean to about six digits


def nmf(matrix: Array, rank: int, alpha: float = 1.0, iterations: int = 200, seed: int = 0) -> tuple[Array, Array]:
    """Nonnegative W and H with `matrix` near W @ H, from a seeded start. W's columns sum to one."""
    matrix = np.asarray(matrix)
    if matrix.dtype.kind not in "biuf" or matrix.ndim != 2 or not matrix.size:
        found = f"{matrix.dtype} of shape {matrix.shape}"
        raise LingoError(f"the matrix must be real numbers shaped (rows, columns), not {found}")
    if not 0 <= matrix.min() <= matrix.max() < np.inf:
        raise LingoError("the matrix holds negative, NaN or infinite values; factorise magnitudes")
    if not isinstance(rank, Integral) or not 1 <= rank <= limits.MAX_RANK:
        raise LingoError(f"rank {rank!r} is not a whole number from 1 to {limits.MAX_RANK}")
    if not isinstance(alpha, Real) or not np.isfinite(alpha):
        raise LingoError(f"alpha {alpha!r} is not a finite number")
    for name, count in (("iterations", iterations), ("seed", seed)):
        if not isinstance(count, Integral) or count < 0:
            raise LingoError(f"{name} {count!r} is not a whole number from 0 up")
    W, H = _sketched_start(matrix, rank, alpha, np.random.default_rng(seed))
    W, H = refine(matrix, W, H, alpha=alpha, iterations=iterations)
    sums = W.sum(axis=0)
    return W / sums, H * sums[:, None]


def random_start(matrix: Array, rank: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Positive W and H whose product has the matrix's mean."""
    W, H = rng.uniform(0.5, 1.5, (len(matrix), rank)), rng.uniform(0.5, 1.5, (rank, matrix.shape[1]))
    return W / rank, H * matrix.mean(dtype=np.float64)


def _sketched_start(matrix: Array, rank: int, alpha: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """W from a few columns, factorised with spare components that are then merged: it avoids poor local minima."""
    W, H = random_start(matrix, rank, rng)
    sums, count = matrix.sum(axis=0, dtype=np.float64), min(16 * rank, matrix.shape[1])
    if not sums.any():
        return W, H
    picked = np.searchsorted(sums.cumsum(), (np.arange(count) + 0.5) / count * sums.sum())
    sketch = (matrix[:, picked] / sums[picked]).astype(np.float32)
    W, used = refine(sketch, *random_start(sketch, rank + rank // 2, rng), alpha=alpha, iterations=60)
    W, used = W / W.sum(axis=0), used * W.sum(axis=0, dtype=np.float64)[:, None]
    while len(used) > rank:
        mass = used.sum(axis=1)
        shapes, timings = np.sqrt(W), np.sqrt(used / mass[:, None])
        # Merging loses nothing if two components share their shape or their timing, or if one is faint.
        loss = (1 - (shapes.T @ shapes) ** 2) * (1 - (timings @ timings.T) ** 2) / np.add.outer(1 / mass, 1 / mass)
        np.fill_diagonal(loss, np.inf)
        kept, gone = divmod(int(loss.argmin()), len(loss))
        W[:, kept] = np.average(W[:, [kept, gone]], axis=1, weights=mass[[kept, gone]])
        used[kept] += used[gone]
        W, used = np.delete(W, gone, axis=1), np.delete(used, gone, axis=0)
    # Updates only multiply, so entries that the sketch had no use for must not start at zero.
    return W + 0.01 * W.mean(axis=1, keepdims=True) + 1e-4 / len(W), H * (len(W) / rank)


def refine(
    matrix: Array, W: Array, H: Array, *, alpha: float = 1.0, iterations: int, fixed: int = 0
) -> tuple[Array, Array]:
    """New W and H after multiplicative updates, none of which raises the divergence.

    The first `fixed` columns of W stay as they are. A float32 matrix is the fastest, and gives float32 factors.
    """
    [W], H = refine_layers(matrix, [W], H, alpha=alpha, iterations=iterations, fixed=fixed)
    return W, H


def refine_layers(
    matrix: Array, layers: Sequence[Array], H: Array, *, alpha: float = 1.0, iterations: int, fixed: int = 0
) -> tuple[list[Array], Array]:
    """As `refine`, with W the product of `layers`. An iteration updates H and a layer, for each layer in turn.

    Eq. 4 reuses the ratios of eq. 3, divided by the step that H took. Both then lower the same upper bound on the
    divergence, and a third of the work is saved. `fixed` is for one layer only.
    """
    given = np.float32 if matrix.dtype == np.float32 else np.float64
    dtype = given if 0.1 <= abs(alpha) <= 2 else np.float64  # in float32, other powers round to 1 or overflow
    alpha = float(alpha) if abs(alpha) > LEAST_ALPHA else LEAST_ALPHA
    scale = float(matrix.mean(dtype=np.float64)) or 1.0
    factors = [_floored(layer.astype(dtype)) for layer in layers]
    H = H * (np.float64(gain := reduce(np.matmul, factors).max()) / scale)
    width = -(-matrix.shape[1] // -(-matrix.size // BLOCK_VALUES))
    spans = [slice(start, start + width) for start in range(0, matrix.shape[1], width)]
    blocks = [_Block(matrix[:, span] / np.float64(scale), H[:, span], dtype) for span in spans]
    scratch = np.empty((len(matrix) + len(H)) * width, dtype)
    learning, ones = fixed < len(H), np.ones(width, dtype)

    for layer in list(range(len(factors))) * iterations:
        W = reduce(np.matmul, factors) / gain
        weights, pulls, totals = (W / W.sum(axis=0)).T.copy(), np.zeros_like(W), np.zeros_like(W)
        for block in blocks:
            ratios = block.ratios(W, alpha, scratch)
            average = np.matmul(weights, ratios, out=scratch[-block.H.size :].reshape(block.H.shape))
            block.H *= average if alpha == 1 else average ** (1 / alpha)  # eq. 3
            block.H += FLOOR
            if learning:
                pulls[:, fixed:] += ratios @ np.divide(block.H[fixed:], average[fixed:], out=average[fixed:]).T
                totals += block.H @ ones[: block.H.shape[1]]
        if learning:
            for before in factors[:layer]:
                pulls, totals = before.T @ pulls, before.T @ totals
            for after in factors[:layer:-1]:
                pulls, totals = pulls @ after.T, totals @ after.T
            factors[layer][:, fixed:] *= (pulls[:, fixed:] / totals[:, fixed:]) ** (1 / alpha)  # eq. 4
            _floored(factors[layer])

    for factor, layer_given in zip(factors, layers, strict=True):
        factor[:, :fixed] = layer_given[:, :fixed]
    H = np.concatenate([block.H for block in blocks], axis=1) * (np.float64(scale) / gain) * bool(matrix.any())
    return [factor.astype(given) for factor in factors], H.astype(given)


def divergence(matrix: Array, model: Array, alpha: float = 1.0) -> float:
    """Eq. 2, with its limits at alpha 0 and 1. It is zero only where `model` equals `matrix`."""
    floor = FLOOR * (float(matrix.mean(dtype=np.float64)) or 1.0)
    first, second = (np.maximum(side, floor, dtype=np.float64) for side in (matrix, model))
    if alpha > 0.5:  # the same value, in the form that stays accurate near alpha 1
        first, second, alpha = second, first, 1 - alpha
    logarithm = np.log(first / second)
    box_cox = np.expm1(alpha * logarithm) / alpha if alpha else logarithm
    return float(np.sum(first - second - second * box_cox) / (1 - alpha))


class _Block:
    """Some columns of the matrix and of H, each contiguous."""

    def __init__(self, matrix: Array, H: Array, dtype: type) -> None:
        self.matrix: Array = np.ascontiguousarray(np.maximum(matrix, FLOOR), dtype)
        self.H: Array = np.ascontiguousarray(np.maximum(H, FLOOR), dtype)

    def ratios(self, W: Array, alpha: float, scratch: Array) -> Array:
        """(matrix / WH) ** alpha, in `scratch`."""
        out = np.matmul(W, self.H, out=scratch[: self.matrix.size].reshape(self.matrix.shape))
        np.divide(self.matrix, out, out=out)
        if abs(alpha) > 1:
            largest = float(np.finfo(out.dtype).max) ** (0.5 / abs(alpha))
            np.clip(out, 1 / largest, largest, out=out)
        if alpha != 1:
            out **= alpha
        return out


def _floored(factor: Array) -> Array:
    return np.maximum(factor, FLOOR * factor.max() or FLOOR, out=factor)
