"""Mains hum: lines at multiples of 50 or 60 Hz that stand far above their surroundings."""

import numpy as np
from scipy import fft

from lingo_agent.dsp.pieces import in_pieces
from lingo_agent.dsp.spectra import Array, power

PIECE_S = 20  # the mains drift, but little within this time
PROMINENCE = 60  # in power, over the upper quartile nearby; a steady heart's own harmonics stay below it


def hum(signal: Array, rate: int) -> Array:
    """The hum in (samples,), to subtract or to measure; zeros where there is none."""
    return in_pieces(lambda piece: _lines(piece, rate), signal, PIECE_S * rate, rate)


def _lines(signal: Array, rate: int) -> Array:
    size = fft.next_fast_len(2 * len(signal), real=True)
    spectrum, step_hz = power(fft.rfft(signal, size)), rate / size
    found = np.zeros_like(signal)
    for nominal in sorted({mains * n for mains in (50, 60) for n in range(1, 9) if mains * n < rate / 2 - 10}):
        reach_hz = 0.1 + 0.004 * nominal
        low, high = int((nominal - reach_hz) / step_hz), int((nominal + reach_hz) / step_hz) + 2
        peak = low + int(spectrum[low:high].argmax())
        around = spectrum[int((nominal - 8) / step_hz) : int((nominal + 8) / step_hz)]
        if spectrum[peak] > PROMINENCE * np.sort(around)[3 * len(around) // 4]:
            before, at, after = np.log(spectrum[peak - 1 : peak + 2] + 1e-30)
            shift = np.clip((before - after) / min(2 * (before - 2 * at + after), -1e-9), -1, 1)
            found += _tone(signal - found, (peak + shift) * step_hz / rate)
    return found


def _tone(signal: Array, cycles_a_sample: float) -> Array:
    """The best-fitting sinusoid near a frequency, whose amplitude and phase may drift slowly."""
    angle = 2 * np.pi * cycles_a_sample * np.arange(len(signal))
    drift = np.polynomial.legendre.legvander(np.linspace(-1, 1, len(signal)), 3).T
    basis = np.concatenate([drift * np.cos(angle), drift * np.sin(angle)])
    return np.asarray(np.linalg.solve(basis @ basis.T, basis @ signal) @ basis, signal.dtype)
