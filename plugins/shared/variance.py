"""The source model of multichannel NMF: each source's variance is a low-rank matrix over frequency and time."""

import numpy as np
from numpy.random import Generator

from lingo_agent.dsp import Array

UPDATES = 3


class LowRankVariance:
    """One NMF a source under the Itakura-Saito divergence, which is the likelihood of Gaussian bins.

    That divergence is not among the alpha divergences of `refine`.
    """

    def __init__(self, energy: Array, rank: int, rng: Generator) -> None:
        """`energy` is positive float32 (sources, bins, frames)."""
        sources, bins, frames = energy.shape
        self.shapes = rng.uniform(0.5, 1, (sources, bins, rank)).astype(np.float32)
        self.shapes *= energy.mean(axis=2, keepdims=True) / rank
        self.gains = rng.uniform(0.5, 1, (sources, rank, frames)).astype(np.float32)

    def follow(self, energy: Array) -> Array:
        """The variances after a few multiplicative updates toward `energy`."""
        for _ in range(UPDATES):
            inverse = 1 / (self.shapes @ self.gains)
            self.gains *= self.shapes.mT @ (energy * inverse * inverse) / (self.shapes.mT @ inverse)
            np.maximum(self.gains, 1e-12, out=self.gains)
            inverse = 1 / (self.shapes @ self.gains)
            self.shapes *= (energy * inverse * inverse) @ self.gains.mT / (inverse @ self.gains.mT)
            np.maximum(self.shapes, 1e-12, out=self.shapes)
        return np.asarray(self.shapes @ self.gains)
