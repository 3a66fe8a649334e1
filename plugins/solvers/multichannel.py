"""Two or more microphones, each reached by heart and lung with its own delay and filtering.

Multichannel NMF: heard = paths @ sources + noise in every bin, where each source is Gaussian with a variance that
leans toward a low-rank matrix. The one-channel prior gives the first variances, and so says which
source is the heart in every bin. Fisher scoring then fits the paths, and a Wiener filter gives the sources.
"""

import numpy as np
from numpy.random import Generator
from pydantic import BaseModel, Field

from lingo_agent import Recording, Separation, Solver, Suggestion, hookimpl
from lingo_agent.dsp import Array, power
from lingo_agent_plugins.shared.channels import blurred, excerpt, local_mean, recorded_bins, related, spectra, waveform
from lingo_agent_plugins.shared.paths import PathPrior
from lingo_agent_plugins.shared.posterior import Posterior
from lingo_agent_plugins.shared.prior import PIECE
from lingo_agent_plugins.shared.prior_features import RATE
from lingo_agent_plugins.shared.spatial import separate_by_direction
from lingo_agent_plugins.shared.variance import LowRankVariance
from lingo_agent_plugins.solvers import demix

WINDOW, HOP = 512, 128
STEP = 0.9  # of a full Fisher step, since each source's path moves as if the other's stood still
INDEPENDENT = 0.15  # the share of the frames' information that counts: they overlap, and their variances are guesses
STIFFNESS = 3.0  # holds a path where it is in bins that say nothing
DOUBT = 0.02  # the share of either organ that the prior may have given to the other
FIRST_NOISE = 0.03  # of a channel's power, so that the first rough paths are not taken at their word
LEAST_NOISE = 1e-6  # of the first channel's mean power
SHARED_NOISE = 0.7  # how far noise may be common to the channels, as a third source is
RANK, LOW_RANK_WEIGHT = 8, 0.4  # the rest of the weight is on the bins nearby
SLACK = 0.3  # the noise in one bin may lie this far below the floor over all bins


class Parameters(BaseModel, extra="forbid", frozen=True):
    iterations: int = Field(12, ge=1, le=40, description="Refinements of the paths to the microphones.")
    prior_weight: float = Field(
        0.15, ge=0, le=0.9, description="Trust in the one-channel network; raise it when the channels sound alike."
    )
    delay_ms: float = Field(8, ge=1, le=20, description="The longest delay between two microphones.")
    denoise: float = Field(1, ge=0, le=1, description="The share of steady microphone hiss left out of both outputs.")


def solve(recording: Recording, parameters: Parameters, rng: Generator) -> Separation:
    """For two or more microphones with delays and filtering between them: a multichannel Wiener filter."""
    bins = recorded_bins(recording, WINDOW)
    return separate_by_direction(
        recording, lambda signals, guess: _sources(signals, guess, bins, parameters, rng), PIECE, parameters.denoise
    )


def _sources(signals: Array, guess: Array, bins: int, parameters: Parameters, rng: Generator) -> Array:
    heard = np.ascontiguousarray(spectra(signals, WINDOW, HOP).swapaxes(0, 1))
    guessed = spectra(np.stack([guess, signals[0] - guess]), WINDOW, HOP)
    model = _Model(heard, guessed, bins, reach=round(parameters.delay_ms * RATE / 1000))
    variance = believed = model.variance(power(guessed) + DOUBT * power(guessed[::-1]))
    low_rank = LowRankVariance(variance, RANK, rng)
    for iteration in range(parameters.iterations):
        sources = Posterior.of(heard, model.paths, model.noise, variance)
        model.refit(sources, variance, with_noise=iteration > 0)
        variance = model.variance(sources.energy())
        variance *= (low_rank.follow(variance) / variance) ** LOW_RANK_WEIGHT
        variance *= (believed / variance) ** parameters.prior_weight
    sources = Posterior.of(heard, model.paths, model.noise, variance)

    # As far as the other microphones leave a bin in doubt, the network shares it out better than a Wiener mask.
    both = variance.sum(axis=0)
    heard_share = both / (both + model.noise[:, 0, :1].real)
    doubt = sources.variance[0] / (variance[0] * (1 - heard_share * variance[0] / both))
    shift = doubt * heard_share * (guessed[0] - heard[:, 0] * variance[0] / both)
    return waveform(sources.mean + np.stack([shift, -shift]), signals.shape[1], HOP)


class _Model:
    """`paths` (bins, channels, 2), which are 1 to the first channel, and `noise` (bins, channels, channels)."""

    def __init__(self, heard: Array, guessed: Array, bins: int, reach: int) -> None:
        _, channels, self.frames = heard.shape
        self.adjoint, self.identity = heard.conj().mT, np.eye(channels)
        self.covariance = heard @ self.adjoint / self.frames
        levels = _diagonal(self.covariance)
        # In most bins, what the other channels cannot predict is noise.
        loaded = self.covariance[:bins] + LEAST_NOISE * levels[:, 0].mean() * self.identity
        self.floor = np.median(1 / _diagonal(np.linalg.inv(loaded)), axis=0)
        self.noise = (self.floor + FIRST_NOISE * levels)[..., None] * self.identity

        # The first paths regress each channel on the prior's heart and lung.
        cross, own = (blurred(moment, 0, 2) for moment in self._moments(guessed))
        self.paths = cross @ np.linalg.inv(own + self.floor[0] * np.eye(2))
        self.paths[:, 0] = 1
        self.priors = [PathPrior.flat(channels - 1, reach) for _ in range(2)]

    def variance(self, energy: Array) -> Array:
        """Each source's variance from its energy in the bins nearby."""
        return local_mean(energy.astype(np.float32)) + np.float32(0.1 * SLACK * self.floor[0])

    def refit(self, sources: Posterior, variance: Array, with_noise: bool) -> None:
        """One Fisher step on each source's path, and one step on the noise."""
        paths, precision = self.paths, np.linalg.inv(self.noise)
        cross, own = self._moments(sources.mean)
        unsure, matched = sources.summed_covariance(np.full(variance.shape[1:], 1 / self.frames)), precision @ paths
        gradient = self.frames * precision @ (cross - paths @ (own + unsure))
        self.paths = paths.copy()
        for source, prior in enumerate(self.priors):
            seen = np.maximum(variance[source] - sources.variance[source], 0)
            information = seen.sum(axis=1)[:, None, None] * precision
            information = information - matched @ sources.summed_covariance(seen) @ matched.conj().mT
            self.paths[:, 1:, source] = _stepped(paths[..., source], gradient[..., source], information, prior)
        if with_noise:
            explained = (cross - paths @ own / 2) @ paths.conj().mT
            residual, hidden = self.covariance - explained - explained.conj().mT, paths @ unsure @ paths.conj().mT
            # Adding what the sources hide is the EM step. Dividing by the share left in sight converges far sooner,
            # but holds for each channel's own noise only.
            in_sight = np.maximum(blurred(1 - _diagonal(hidden @ precision), 0, 2), 1e-3)
            separate = np.maximum(blurred(_diagonal(residual), 0, 2) / in_sight, SLACK * self.floor)
            shared = blurred(residual + hidden, 0, 2) + SLACK * self.floor * self.identity
            self.noise = SHARED_NOISE * shared + (1 - SHARED_NOISE) * separate[..., None] * self.identity

    def _moments(self, sources: Array) -> tuple[Array, Array]:
        """Covariances in each bin: of the channels with the sources, and of the sources."""
        by_bin = sources.swapaxes(0, 1)
        return (by_bin @ self.adjoint).conj().mT / self.frames, by_bin @ by_bin.conj().mT / self.frames


def _stepped(path: Array, gradient: Array, information: Array, prior: PathPrior) -> Array:
    """A path (bins, channels) to all channels but the first, after one step."""
    # Scaling a path is the same as scaling its source, so the data say nothing in that direction.
    along = np.einsum("fmn,fn->fm", information, path)
    across = along / (np.vecdot(path, along).real[:, None] + 1e-9)
    gradient = INDEPENDENT * (gradient - across * np.vecdot(path, gradient)[:, None])[:, 1:]
    information = INDEPENDENT * (information - across[..., None] * along.conj()[:, None])[:, 1:, 1:]
    information += STIFFNESS * np.eye(gradient.shape[1])
    return prior.fit(information, np.einsum("fmn,fn->fm", information, path[:, 1:]) + STEP * gradient)


def _diagonal(matrices: Array) -> Array:
    return np.asarray(np.einsum("fmm->fm", matrices).real)


def suits(recording: Recording) -> float:
    if recording.channels == 1:
        return 0
    # Where `demix` applies it is far more exact, so this one stays under half of its merit and out of the loop.
    return 0.2 if len(related(excerpt(recording))) == 1 or demix.suits(recording) == 1 else 0.9


def suggest(recording: Recording, separation: Separation, parameters: Parameters) -> list[Suggestion]:
    return [
        Suggestion({"iterations": min(2 * parameters.iterations, 40)}, "the paths may not have settled"),
        Suggestion({"prior_weight": parameters.prior_weight / 3}, "the network may not know this device"),
        Suggestion({"delay_ms": min(2 * parameters.delay_ms, 20)}, "the microphones may be far apart"),
    ]


@hookimpl
def lingo_solvers() -> list[Solver]:
    return [Solver("multichannel", Parameters, solve, suits=suits, suggest=suggest)]
