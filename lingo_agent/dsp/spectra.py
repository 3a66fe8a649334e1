"""Short-time Fourier transforms, resampling and filters. Time is the last axis of every signal here."""

from typing import Any

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

Array = NDArray[Any]


def hann(length: int) -> Array:
    """A periodic Hann window."""
    return np.hanning(length + 1)[:-1].astype(np.float32)


def stft(signal: Array, window: int = 256, hop: int = 64) -> Array:
    """(..., samples) to (..., frames, window // 2 + 1). Frame n is centred on sample n * hop."""
    padding = [(0, 0)] * (signal.ndim - 1) + [(window // 2, window // 2 + -signal.shape[-1] % hop)]
    frames = sliding_window_view(np.pad(signal, padding), window, axis=-1)[..., ::hop, :]
    return np.asarray(fft.rfft(frames * hann(window), overwrite_x=True))


def istft(spectrum: Array, samples: int, hop: int = 64) -> Array:
    """The inverse of `stft`. The hop must divide the window and be at most half of it."""
    taper = hann(2 * (spectrum.shape[-1] - 1))
    kept = slice(len(taper) // 2, len(taper) // 2 + samples)
    signal = _overlap_add(fft.irfft(spectrum) * taper, hop)[..., kept]
    return np.asarray(signal / _overlap_add(np.broadcast_to(taper**2, (spectrum.shape[-2], len(taper))), hop)[kept])


def _overlap_add(frames: Array, hop: int) -> Array:
    *leading, count, window = frames.shape
    total = np.zeros((*leading, count + window // hop - 1, hop), frames.dtype)
    for part in range(window // hop):
        total[..., part : part + count, :] += frames[..., part * hop : (part + 1) * hop]
    return total.reshape(*leading, -1)


def power(spectrum: Array) -> Array:
    """Squared magnitude, without the square root that `abs` takes."""
    return np.asarray(spectrum.real**2 + spectrum.imag**2)


def rms(signal: Array) -> float:
    """Root mean square over all axes."""
    flat = signal.ravel()
    return float(np.sqrt(np.einsum("i,i", flat, flat, dtype=np.float64) / flat.size))


def resample(signal: Array, rate: float, new_rate: float, samples: int | None = None) -> Array:
    """(samples,) or (channels, samples) at another rate, cut or padded to `samples` if that is given."""
    if rate != new_rate:
        signal = soxr.resample(np.ascontiguousarray(signal.T), rate, new_rate, "HQ").T
    if samples is None or samples == signal.shape[-1]:
        return signal
    return np.pad(signal[..., :samples], [(0, 0)] * (signal.ndim - 1) + [(0, max(0, samples - signal.shape[-1]))])


def band_gain(hz: Array, low_hz: float = 0, high_hz: float = np.inf, order: int = 4) -> Array:
    """The gain of a Butterworth band-pass that is run forwards and backwards."""
    hz = np.maximum(hz.astype(np.float64), 1e-6)
    return np.asarray(1 / (1 + (low_hz / hz) ** (2 * order)) / (1 + (hz / high_hz) ** (2 * order)))


def band_pass(signal: Array, rate: float, low_hz: float = 0, high_hz: float = np.inf, order: int = 4) -> Array:
    """A zero-phase filter; leave out one edge for a low-pass or a high-pass."""
    size = fft.next_fast_len(signal.shape[-1] + int(rate / 4), real=True)
    spectrum = fft.rfft(signal, size)
    spectrum *= band_gain(fft.rfftfreq(size, 1 / rate), low_hz, high_hz, order)
    return np.asarray(fft.irfft(spectrum, size)[..., : signal.shape[-1]])


def runs(flags: Array, shortest: float = 1) -> Array:
    """(runs, 2): where each stretch of true values, of at least `shortest` entries, starts and stops."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
    return np.asarray(edges[edges[:, 1] - edges[:, 0] >= shortest])
