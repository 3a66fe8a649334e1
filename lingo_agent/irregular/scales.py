"""The window and the kernel widths that suit a sound, and the axes along which those kernels are one unit wide."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from lingo_agent.dsp.spectra import Array, hann, power
from lingo_agent.irregular.options import Options

CYCLES = 20  # enough to part the partials of neighbouring notes
SHORTEST_WINDOW_S, LONGEST_WINDOW_S = 0.03, 0.4
LOW_SHARE = 0.1  # of the power lies below the lowest strong tone
AUDIBLE_HZ = 20
NOTE_GAP = 4  # kernel widths, which is past a kernel's reach


@dataclass(frozen=True)
class Scales:
    """As in `Options`, with nothing left to choose."""

    window_s: float
    sigma_hz: float
    sigma_cents: float
    sigma_s: float

    @classmethod
    def of(cls, low_hz: float, options: Options) -> Scales:
        window_s = options.window_s or min(max(CYCLES / low_hz, SHORTEST_WINDOW_S), LONGEST_WINDOW_S)
        return cls(window_s, options.sigma_hz or 0.5 / window_s, options.sigma_cents, options.sigma_s or window_s)

    def coordinates(self, hz: Array, seconds: Array, note: Array) -> Array:
        """(points, 2). The frequency axis turns from linear to logarithmic; the time axis is torn at each onset."""
        ratio, linear = 2 ** (self.sigma_cents / 1200) - 1, hz / self.sigma_hz
        frequency = np.arcsinh(ratio * linear) / ratio if ratio else linear
        return np.stack([frequency, seconds / self.sigma_s + NOTE_GAP * note], axis=1)


def lowest_strong_hz(audio: Array, rate: int) -> float:
    """From the summed spectra of half-overlapping seconds, whose bins are 1 Hz apart."""
    spectrum, taper = np.zeros(rate // 2 + 1), hann(rate)
    for start in range(0, audio.shape[1], rate // 2):
        second = audio[:, start : start + rate]
        spectrum += power(fft.rfft(second * taper[: second.shape[1]], rate)).sum(axis=0)
    below = np.cumsum(spectrum[AUDIBLE_HZ:])
    return AUDIBLE_HZ + float(np.searchsorted(below, LOW_SHARE * below[-1]))
