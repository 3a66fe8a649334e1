"""Several channels, as in the paper: Y holds the waveforms, A the gains and X the two sources."""

import numpy as np
from scipy import fft

from lingo_agent.dsp import Array, heart_likeness, stft
from lingo_agent_plugins.shared.paper_penalty import RATE, Centroid, Penalty

COLUMNS = 4096  # A has a few entries only, which this many samples settle
WINDOW = 1024
ANGLES = np.linspace(0, np.pi, 7200, endpoint=False)
STIFFNESS = 1e-3  # what a quarter turn away from the factorisation's own sources costs, for each of them


class Waveforms:
    """An excerpt, (channels, samples). A source is a weighted sum of the channels."""

    offset = 1.0

    def __init__(self, excerpt: Array) -> None:
        self.audio = excerpt.astype(np.float64)
        # Polarity is arbitrary, but gains must be positive.
        lead = self.audio[0] if np.dot(self.audio[0] ** 2, self.audio[0]) >= 0 else -self.audio[0]
        self.gains = np.copysign(0.99 / (np.abs(self.audio).max(axis=1) + 1e-12), self.audio @ lead)
        self.matrix = self.gains[:, None] * self.audio[:, :: -(-excerpt.shape[1] // COLUMNS)]
        self.covariance = self.audio @ self.audio.T
        spectra = stft(excerpt, WINDOW, WINDOW // 2).transpose(2, 0, 1).astype(np.complex128)
        self.centroid = Centroid.of(fft.rfftfreq(WINDOW, 1 / RATE), (spectra @ spectra.conj().mT).real)

    def weights(self, A: Array, X: Array, penalty: Penalty | None) -> Array:
        """(2, channels): the sums that give heart and lung as heard in the first channel."""
        rows = np.linalg.pinv(A) * self.gains
        first, second = (heart_likeness(source, RATE) for source in rows @ self.audio)
        rows = rows if first >= second else rows[::-1]
        if penalty:
            rows = self._turned(rows, np.linalg.qr(A)[0].T * self.gains, penalty)
        # Each is fitted alone. A's own gains can make two poorly separated sources loud opposites of each other.
        heard = rows @ self.covariance[0] / (np.sum(rows @ self.covariance * rows, axis=1) + 1e-300)
        return np.asarray(heard[:, None] * rows)

    def part(self, signal: Array, A: Array, weights: Array) -> Array:
        return np.asarray(weights.astype(np.float32) @ signal)

    def extremes(self) -> Array:
        """(2, channels): the lowest and the highest sound, by centroid, in the plane that holds most of the energy."""
        white = self._whitened(np.linalg.eigh(self.centroid.energy)[1][:, -2:].T)
        return np.asarray(np.linalg.eigh(white @ self.centroid.moment @ white.T)[1].T @ white)

    def _whitened(self, plane: Array) -> Array:
        """Two uncorrelated sums of unit energy that span the rows of `plane`."""
        energies, axes = np.linalg.eigh(plane @ self.centroid.energy @ plane.T)
        return np.asarray((axes / np.sqrt(np.maximum(energies, 1e-14 * energies[-1]))).T @ plane)

    def _turned(self, rows: Array, plane: Array, penalty: Penalty) -> Array:
        """Every pair of sources in A's plane fits Y equally well, so the penalty chooses among the uncorrelated."""
        white = self._whitened(plane)
        hearts = np.stack([np.cos(ANGLES), np.sin(ANGLES)], axis=1)
        lungs = hearts[:, ::-1] * [-1, 1]
        own = rows @ self.centroid.energy @ white.T
        own /= np.linalg.norm(own, axis=1, keepdims=True) + 1e-300
        turn = 2 - (hearts @ own[0]) ** 2 - (lungs @ own[1]) ** 2
        best = np.argmin(STIFFNESS * turn + penalty.cost(self.centroid, hearts @ white, lungs @ white))
        return np.asarray(np.stack([hearts[best], lungs[best]]) @ white)
