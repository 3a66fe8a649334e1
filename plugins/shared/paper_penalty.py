"""The frequency penalty of Torabi et al. (2025), eq. 7, for outputs that are weighted sums of components."""

from dataclasses import dataclass

import numpy as np

from lingo_agent.dsp import BAND_HZ, Array

RATE = 4000


@dataclass(frozen=True)
class Centroid:
    """The spectral centroid of any weighted sum of components is a ratio of two quadratic forms in the weights."""

    moment: Array  # (components, components)
    energy: Array

    @classmethod
    def of(cls, hz: Array, cross_spectra: Array) -> Centroid:
        """From (frequencies, components, components). A trace of noise in mid-band keeps silence well defined."""
        inside = (BAND_HZ[0] <= hz) & (hz <= BAND_HZ[1])
        spectra = cross_spectra[inside].astype(np.float64)
        energy = spectra.sum(axis=0)
        noise = (1e-12 * np.trace(energy) + 1e-30) * np.eye(len(energy))
        return cls(np.tensordot(hz[inside], spectra, 1) + np.mean(BAND_HZ) * noise, energy + noise)

    def hz(self, weights: Array) -> Array:
        """One centroid for each row of (..., components)."""
        moment, energy = (np.sum(weights @ form * weights, axis=-1) for form in (self.moment, self.energy))
        return np.asarray(moment / np.maximum(energy, 1e-300))


@dataclass(frozen=True)
class Penalty:
    weight: float
    heart_hz: float
    lung_hz: float

    def cost(self, centroid: Centroid, heart: Array, lung: Array) -> Array:
        """The second term of eq. 7 for each row of weights."""
        return self.weight * ((centroid.hz(heart) - self.heart_hz) ** 2 + (centroid.hz(lung) - self.lung_hz) ** 2)
