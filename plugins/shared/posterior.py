"""The Wiener filter for two sources heard through noisy microphones."""

from dataclasses import dataclass

import numpy as np

from lingo_agent.dsp import Array, power


@dataclass(frozen=True)
class Posterior:
    """What is known of two sources in each bin. `mean` and `variance` are (2, bins, frames)."""

    mean: Array
    variance: Array
    covariance: Array

    @classmethod
    def of(cls, heard: Array, paths: Array, noise: Array, variance: Array) -> Posterior:
        """From heard = paths @ sources + noise, where the sources have the given variance beforehand.

        `heard` is (bins, channels, frames), `paths` (bins, channels, 2) and the noise's covariance
        (bins, channels, channels).
        """
        matched = np.linalg.solve(noise, paths).conj().mT
        gram, evidence = matched @ paths, (matched @ heard).swapaxes(0, 1)
        precision = 1 / variance + np.einsum("fkk->kf", gram).real[..., None]
        coupling = gram[:, 0, 1, None]
        scale = 1 / (precision[0] * precision[1] - power(coupling))
        remaining, covariance = precision[::-1] * scale, -coupling * scale
        mean = remaining * evidence
        mean[0] += covariance * evidence[1]
        mean[1] += covariance.conj() * evidence[0]
        return cls(mean, remaining, covariance)

    def energy(self) -> Array:
        """The expected power of each source in each bin."""
        return np.asarray(power(self.mean) + self.variance)

    def summed_covariance(self, weights: Array) -> Array:
        """(bins, 2, 2): the covariance matrices summed over frames with weights (bins, frames)."""
        (first, second), both = np.vecdot(weights, self.variance), np.einsum("ft,ft->f", weights, self.covariance)
        return np.stack([first, both, both.conj(), second], axis=-1).reshape(-1, 2, 2)
