"""Channels that differ in their gains only, so that one 2 x 2 matrix undoes the mixing.

Maximum likelihood for Gaussian sources whose variances follow an Itakura-Saito NMF. The bins where one source is far
louder than the other pin the matrix down, and for two sources each update of it is a generalised eigenproblem.
"""

import numpy as np
from numpy.random import Generator
from pydantic import BaseModel, Field

from lingo_agent import Recording, Separation, Solver, Suggestion, hookimpl
from lingo_agent.dsp import Array, power
from lingo_agent_plugins.shared.channels import excerpt, local_mean, related, spectra, waveform
from lingo_agent_plugins.shared.posterior import Posterior
from lingo_agent_plugins.shared.prior_features import RATE
from lingo_agent_plugins.shared.spatial import separate_by_direction
from lingo_agent_plugins.shared.variance import LowRankVariance

WINDOW, HOP = 256, 128
PIECE = 30 * RATE
FIRST_ITERATIONS = 6  # with local averages for variances, so that the NMF starts on sources and not on mixtures
LOCAL_SHARE = 0.3  # of the variances: what a low rank misses, such as a crackle
NOISE_MARGIN = 100  # in power; bins nearer to the sensor noise than this would pull the matrix toward it
GAINS_ONLY_BELOW = 1.25  # of `_Mixture.crosstalk`, where chance gives about 0.7
SYMMETRIC = np.array([[0, 1], [1, 2]])


class Parameters(BaseModel, extra="forbid", frozen=True):
    rank: int = Field(8, ge=1, le=32, description="Spectral shapes in the model of each source.")
    iterations: int = Field(8, ge=1, le=50, description="Updates of the source model and the demixing.")
    denoise: float = Field(1, ge=0, le=4, description="How hard to hold back sensor noise, which demixing amplifies.")


def solve(recording: Recording, parameters: Parameters, rng: Generator) -> Separation:
    """For two or more channels that differ in their gains only: demixing with an NMF model of each source."""
    return separate_by_direction(
        recording, lambda signals, guess: _sources(signals, parameters, rng), PIECE, denoise=min(parameters.denoise, 1)
    )


def _sources(signals: Array, parameters: Parameters, rng: Generator) -> Array:
    mixture = _Mixture(signals)
    model = LowRankVariance(mixture.energy(), parameters.rank, rng)
    for _ in range(parameters.iterations):
        energy = mixture.energy()
        mixture.update((1 - LOCAL_SHARE) * model.follow(energy) + LOCAL_SHARE * local_mean(energy))
    return waveform(mixture.images(parameters.denoise), signals.shape[1], HOP)


def _terms(first: Array, second: Array) -> Array:
    """The weights on `_Mixture.products` that give the product of two demixed outputs, from their rows (..., 2)."""
    (a, b), (c, d) = first.T, second.T
    return np.stack([a * c, a * d + b * c, b * d], axis=-1)


class _Mixture:
    """The two strongest principal components of the channels, and the matrix whose rows demix them."""

    def __init__(self, signals: Array) -> None:
        strengths, axes = np.linalg.eigh(np.cov(signals))
        self.to_first_channel = axes[0, -2:]
        self.spectrum = spectra(axes[:, -2:].T @ signals, WINDOW, HOP)
        weak, strong = self.spectrum
        self.products = np.stack([power(weak), (weak * strong.conj()).real, power(strong)])
        self.by_bin = self.products.mean(axis=2)
        self.hiss = float(np.median(self.by_bin[0])) + 1e-7  # no sensor noise can be louder
        self.demixing = np.diag((strengths[-2:] + 1e-9) ** -0.5)
        self.noise = self.hiss
        for iteration in range(FIRST_ITERATIONS):
            self.update(local_mean(self.energy()))
            if iteration >= FIRST_ITERATIONS // 2:  # or rough outputs would pass the noise off as a source
                self.noise = self._common_noise()

    def sources(self) -> Array:
        return np.tensordot(self.demixing, self.spectrum, 1)

    def energy(self) -> Array:
        """(2, bins, frames) of each source, with a floor under it."""
        energy = np.tensordot(_terms(self.demixing, self.demixing), self.products, 1)
        floor = (self.hiss + NOISE_MARGIN * self.noise) * np.vecdot(self.demixing, self.demixing)
        return np.asarray(energy + floor[:, None, None], np.float32)

    def update(self, variance: Array) -> None:
        weights = 1 / variance
        sums = np.tensordot(weights, self.products, ((1, 2), (1, 2)))
        first, second = sums[:, SYMMETRIC] + 1e-12 * sums.max(axis=1)[:, None, None] * np.eye(2)
        whitening = np.linalg.inv(np.linalg.cholesky(second))
        rows = np.linalg.eigh(whitening @ first @ whitening.T)[1].T @ whitening
        levels = _terms(rows, rows) @ self.by_bin.mean(axis=1) + 1e-7 * np.vecdot(rows, rows)
        self.demixing = rows / np.sqrt(levels)[:, None]

    def _common_noise(self) -> float:
        """The variance of sensor noise in a bin. Unlike the sources' own hiss, it is common to both outputs."""
        first, second = self.demixing
        common, overlap = np.median(_terms(first, second) @ self.by_bin), first @ second
        estimate = common * overlap / (overlap**2 + 0.01 * (first @ first) * (second @ second))
        return float(np.clip(estimate, 0, self.hiss))

    def images(self, denoise: float) -> Array:
        """Each source as the first channel hears it."""
        mixing, energy = np.linalg.inv(self.demixing), power(self.sources())
        noise = np.eye(2) * (denoise * self.noise + 1e-10)
        for _ in range(3):
            known = Posterior.of(self.spectrum.swapaxes(0, 1), mixing[None], noise, local_mean(energy) + 1e-8)
            energy = known.energy()
        return np.asarray((self.to_first_channel @ mixing)[:, None, None] * known.mean)

    def crosstalk(self) -> float:
        """How far the outputs' coherence in each band exceeds chance. Delays and filtering leave some."""
        (first, second), variance = self.sources(), local_mean(self.energy())
        common = first * second.conj() - self.noise * (self.demixing[0] @ self.demixing[1])
        common /= np.sqrt(variance[0]) * np.sqrt(variance[1])
        surprise = np.log1p(power(common.sum(axis=1)) / (power(common).sum(axis=1) + 1e-20))
        return float(np.average(surprise, weights=np.prod(variance.mean(axis=2) ** 0.25, axis=0)))


def suits(recording: Recording) -> float:
    if recording.channels == 1 or len(signals := related(excerpt(recording))) == 1:
        return 0
    return 1 if _Mixture(signals).crosstalk() < GAINS_ONLY_BELOW else 0.1


def suggest(recording: Recording, separation: Separation, parameters: Parameters) -> list[Suggestion]:
    return [
        Suggestion({"rank": min(2 * parameters.rank, 32)}, "the sources may be more varied"),
        Suggestion({"denoise": min(2 * parameters.denoise + 0.5, 4)}, "the microphones may be noisy"),
        Suggestion({"iterations": min(3 * parameters.iterations, 50)}, "the demixing may not have settled"),
    ]


@hookimpl
def lingo_solvers() -> list[Solver]:
    return [Solver("demix", Parameters, solve, suits=suits, suggest=suggest)]
