"""Envelopes, their periods (Torabi et al. 2025, eqs. 5 and 6), and how much they behave like a heart."""

import numpy as np
from scipy import fft

from lingo_agent.dsp.spectra import Array, band_pass

ENVELOPE_RATE = 100
SHORTEST_BEAT_S, LONGEST_BEAT_S = 60 / 220, 60 / 30
BREATH_BELOW_HZ, FLUTTER_ABOVE_HZ = 0.9, 12.0  # between them lie the beat and the harmonics of its thumps


def envelope(signal: Array, rate: float) -> tuple[Array, float]:
    """The RMS of (..., samples) in frames of about 10 ms, smoothed over three, and the frames' rate."""
    hop = max(1, round(rate / ENVELOPE_RATE))
    frames = signal[..., : signal.shape[-1] // hop * hop].reshape(*signal.shape[:-1], -1, hop)
    energy = np.einsum("...i,...i", frames, frames, dtype=np.float64) / hop
    padded = np.concatenate([energy[..., :1], energy, energy[..., -1:]], axis=-1)
    return np.sqrt(padded[..., :-2] / 4 + energy / 2 + padded[..., 2:] / 4), rate / hop


def autocorrelation(curve: Array) -> Array:
    """Eq. 5 along the last axis, of the curve less its mean, scaled to 1 at lag 0. A flat curve gives zeros."""
    length = curve.shape[-1]
    size = fft.next_fast_len(2 * length, real=True)
    spectrum = fft.rfft(curve - curve.mean(axis=-1, keepdims=True, dtype=np.float64), size)
    values = fft.irfft(np.abs(spectrum) ** 2, size)[..., :length]
    return np.asarray(values / (values[..., :1] + 1e-12 * np.sum(curve**2.0, axis=-1, keepdims=True) + 1e-300))


def period(signal: Array, rate: float, shortest_s: float, longest_s: float) -> tuple[float, float]:
    """The period of the envelope of (samples,) in seconds, and its strength from 0 to 1. (0, 0) if there is none."""
    return curve_period(*envelope(signal, rate), shortest_s, longest_s)


def curve_period(curve: Array, rate: float, shortest_s: float, longest_s: float) -> tuple[float, float]:
    """As `period`, for an envelope or an NMF activation.

    Eq. 6 averages the distance between peaks of the autocorrelation. Only peaks near multiples of the strongest
    count, or the gap from S1 to S2 would pass for a period.
    """
    values = autocorrelation(curve)
    peaks = 1 + np.flatnonzero((values[1:-1] > values[:-2]) & (values[1:-1] >= values[2:]) & (values[1:-1] > 0))
    allowed = peaks[(peaks >= np.floor(shortest_s * rate)) & (peaks <= np.ceil(longest_s * rate))]
    if not len(allowed):
        return 0.0, 0.0
    # A multiple of the period can stand a little higher than the period itself.
    strongest = allowed[values[allowed].argmax()]
    multiples = strongest / allowed
    divides = np.abs(multiples - np.round(multiples)) < 0.04 * multiples
    first = allowed[divides & (values[allowed] > 0.8 * values[strongest])][0]
    train = [0, first]
    for _ in range(4):
        near = peaks[(np.abs(peaks - train[-1] - first) <= 0.1 * first) & (values[peaks] > 0.5 * values[first])]
        if len(near):
            train.append(near[values[near].argmax()])
    return float(np.diff(train).mean() / rate), float(values[first])


def heart_likeness(signal: Array, rate: float) -> float:
    """From 0 to 1: how much the envelope of (samples,) pulses like a heart at 30 to 220 bpm. Breath scores low."""
    return float(curve_heart_likeness(*envelope(signal, rate)))


def curve_heart_likeness(curves: Array, rate: float) -> Array:
    """As `heart_likeness`, for envelopes or NMF activations (..., frames) at 30 frames a second or more.

    It joins two cues: the share of the movement that is faster than breathing, which fibrillation keeps, and how
    well that movement repeats, which a murmur keeps.
    """
    mean = curves.mean(axis=-1, keepdims=True, dtype=np.float64)
    movement = np.sqrt(curves / (mean + 1e-300))  # the root keeps one loud click from deciding
    movement -= movement.mean(axis=-1, keepdims=True)
    pulses = band_pass(movement, rate, BREATH_BELOW_HZ, FLUTTER_ABOVE_HZ, order=2)
    share = np.mean(pulses**2, axis=-1) / (np.mean(movement**2, axis=-1) + 0.01)
    lags = slice(int(SHORTEST_BEAT_S * rate), int(LONGEST_BEAT_S * rate) + 2)
    repetition = autocorrelation(pulses)[..., lags].max(axis=-1, initial=0)
    return np.asarray((share + repetition) / 2)
