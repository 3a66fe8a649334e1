"""Power spectral density, and the two frequencies that the LingoNMF paper reads from it."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from lingo_agent.dsp.spectra import Array, hann

BAND_HZ = (20.0, 1000.0)  # where chest sounds lie
SEGMENT_S = 0.256
SEGMENTS_AT_ONCE = 256  # keeps memory flat


def welch(signal: Array, rate: float, segment_s: float = SEGMENT_S) -> tuple[Array, Array]:
    """Frequencies, and the one-sided density (..., frequencies) of (..., samples): Hann windows, half overlapping."""
    length = min(2 * round(segment_s * rate / 2), signal.shape[-1] // 2 * 2)
    segments, taper = sliding_window_view(signal, length, axis=-1)[..., :: length // 2, :], hann(length)
    count = segments.shape[-2]
    density = np.zeros((*signal.shape[:-1], length // 2 + 1))
    for start in range(0, count, SEGMENTS_AT_ONCE):
        spectra = fft.rfft(segments[..., start : start + SEGMENTS_AT_ONCE, :] * taper)
        density += np.square(np.abs(spectra), dtype=np.float64).sum(axis=-2)
    density[..., 1:-1] *= 2
    return fft.rfftfreq(length, 1 / rate), density / (count * rate * float(taper @ taper))


def fundamental_hz(signal: Array, rate: float) -> float:
    """Eq. 8: where the density of (samples,) peaks. Silence gives 0."""
    hz, density = _band(signal, rate)
    return float(hz[density.argmax()]) if density.any() else 0.0


def centroid_hz(signal: Array, rate: float) -> float:
    """The density's centre of mass: a stand-in for eq. 8 that changes smoothly with the signal. Silence gives 0."""
    hz, density = _band(signal, rate)
    return float(hz @ density / density.sum()) if density.any() else 0.0


def _band(signal: Array, rate: float) -> tuple[Array, Array]:
    hz, density = welch(signal, rate)
    inside = (BAND_HZ[0] <= hz) & (hz <= BAND_HZ[1])
    return hz[inside], density[inside]
