"""What the solvers for several channels need to know about them. Spectra here are (channels, bins, frames)."""

import numpy as np

from lingo_agent import Recording
from lingo_agent.dsp import Array, istft, power, resample, stft
from lingo_agent_plugins.shared.prior_features import RATE

EXCERPT_S = 8
RELATED_ABOVE = 0.1  # coherence; channels with nothing in common reach a few hundredths
RELATED_WINDOW = 256


def excerpt(recording: Recording) -> Array:
    """(channels, samples) from the middle of the recording at 4 kHz and unit level, cheap at any length."""
    length = EXCERPT_S * recording.rate
    start = max(0, (recording.samples - length) // 2)
    return resample(recording.audio[start : start + length].T / np.float32(recording.level), recording.rate, RATE)


def spectra(signals: Array, window: int, hop: int) -> Array:
    """In float64, since cancelling one source to hear the other takes the digits."""
    return np.ascontiguousarray(stft(signals.astype(np.float64), window, hop).mT)


def waveform(spectrum: Array, samples: int, hop: int) -> Array:
    """The inverse of `spectra`, as float32."""
    return istft(spectrum.astype(np.complex64).mT, samples, hop)


def blurred(values: Array, axis: int, passes: int = 1) -> Array:
    """Averaged with the neighbours along one axis, by weights of 1, 2 and 1."""
    values = np.moveaxis(values, axis, 0)
    for _ in range(passes):
        total = values + values
        total[1:] += values[:-1]
        total[:-1] += values[1:]
        total[0] += values[0]
        total[-1] += values[-1]
        values = np.multiply(total, 0.25, out=total)
    return np.moveaxis(values, 0, axis)


def local_mean(energy: Array) -> Array:
    """Averaged with the neighbouring bins and frames."""
    return blurred(blurred(energy, -2), -1)


def recorded_bins(recording: Recording, window: int) -> int:
    """How many bins of a spectrum at 4 kHz lie below half of the recording's own rate."""
    return int(min(1, recording.rate / RATE) * window / 2)


def related(signals: Array) -> Array:
    """The first of (channels, samples), and those that hear what it hears, each scaled to its level."""
    spectrum = stft(signals, RELATED_WINDOW, RELATED_WINDOW // 2)
    energy = power(spectrum).sum(axis=1, dtype=np.float64) + 1e-20
    coherence = power((spectrum * spectrum[0].conj()).sum(axis=1).astype(np.complex128)) / (energy * energy[0])
    weights = np.sqrt(energy[0])
    kept = coherence @ weights >= RELATED_ABOVE * weights.sum()
    kept[0] = True
    totals = energy.sum(axis=1, keepdims=True)
    return np.asarray(signals[kept] * np.sqrt(totals[0] / totals[kept]), np.float32)
