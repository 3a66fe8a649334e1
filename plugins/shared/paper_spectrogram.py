"""One channel: Y is the magnitude spectrogram, A holds spectra and X their activations."""

import numpy as np
from scipy import fft

from lingo_agent.dsp import Array, curve_heart_likeness, in_pieces, istft, refine, stft
from lingo_agent_plugins.shared.paper_penalty import RATE, Centroid, Penalty

WINDOW, HOP = 256, 64
PIECE, OVERLAP = 32 * RATE, RATE
ACTIVATION_UPDATES = 20
SHARES = np.linspace(0, 1, 41)
SWEEPS = 5
SOFTNESS = 0.2  # in standard deviations of the components' heart-likeness
STIFFNESS = 300.0  # what moving all of the sound away from the grouping by periodicity costs


class Spectrogram:
    """An excerpt, (1, samples). A source takes a share of each component."""

    def __init__(self, excerpt: Array) -> None:
        self.matrix = np.abs(stft(excerpt[0], WINDOW, HOP)).T
        self.offset = 0.01 * float(self.matrix.mean()) + 1e-12

    def weights(self, A: Array, X: Array, penalty: Penalty | None) -> Array:
        """(2, components): the heart's and the lung's shares."""
        mass = A.sum(axis=0, dtype=np.float64) * X.sum(axis=1)
        mass /= mass.sum()
        likeness = curve_heart_likeness(X, RATE / HOP)
        likeness -= likeness @ mass
        shares = 0.5 + 0.5 * np.tanh(likeness / (2 * SOFTNESS * np.sqrt(likeness**2 @ mass) + 1e-3))
        if penalty:
            shares = _regrouped(shares, mass, self._centroid(A, X), penalty)
        return np.stack([shares, 1 - shares])

    def part(self, signal: Array, A: Array, weights: Array) -> Array:
        def masked(piece: Array) -> Array:
            spectrum = stft(piece, WINDOW, HOP)
            matrix = np.abs(spectrum).T + np.float32(self.offset)
            flat = np.ones((len(weights), len(spectrum)), np.float32)
            _, X = refine(matrix, spectra, flat, iterations=ACTIVATION_UPDATES, fixed=len(weights))
            return istft(spectrum * ((spectra * weights.astype(np.float32)) @ X / (spectra @ X)).T, len(piece), HOP)

        spectra = A / A.sum(axis=0)
        return in_pieces(masked, signal[0], PIECE, OVERLAP)

    def _centroid(self, A: Array, X: Array) -> Centroid:
        """Component k of a bin is A[f, k] * X[k, t] / AX[f, t] of it."""
        kept = (self.matrix / (A @ X)).astype(np.float64) ** 2
        pairs = (X[:, None].astype(np.float64) * X).reshape(-1, X.shape[1])
        cross_spectra = (kept @ pairs.T).reshape(len(A), len(X), len(X)) * A[:, :, None] * A[:, None]
        return Centroid.of(fft.rfftfreq(WINDOW, 1 / RATE), cross_spectra)


def _regrouped(start: Array, mass: Array, centroid: Centroid, penalty: Penalty) -> Array:
    """Every grouping fits Y equally well, so the penalty chooses: one share at a time, the largest first."""
    shares = start
    for component in np.tile(np.argsort(-mass), SWEEPS):
        trials = np.tile(shares, (len(SHARES), 1))
        trials[:, component] = SHARES
        shares = trials[
            np.argmin(STIFFNESS * (trials - start) ** 2 @ mass + penalty.cost(centroid, trials, 1 - trials))
        ]
    return shares
