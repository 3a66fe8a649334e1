"""The LingoNMF paper's six features, the fundamental frequency and the period of each separated sound."""

import numpy as np

from lingo_agent import Extractor, NoParameters, Recording, Results, Separation, hookimpl
from lingo_agent.dsp import Array, fundamental_hz, period, resample, stft

RATE = 4000
LONGEST_S = 60  # features only steer the loop, so the middle minute stands for a long recording
PERIODS_S = {"heart": (60 / 220, 60 / 30), "lung": (1.0, 8.0)}


def extract(recording: Recording, separation: Separation, parameters: NoParameters, needed: Results) -> Results:
    """Spectral centroid, mean frequency, zero crossings, RMS, variance, maximum, fundamental and period."""
    start = max(0, (recording.samples - LONGEST_S * recording.rate) // 2)
    features: dict[str, float] = {}
    for organ, sound in (("heart", separation.heart), ("lung", separation.lung)):
        signal = resample(sound[start : start + LONGEST_S * recording.rate] / recording.level, recording.rate, RATE)
        features |= {f"{organ}_{name}": value for name, value in _describe(signal, PERIODS_S[organ]).items()}
    return features


def _describe(signal: Array, periods_s: tuple[float, float]) -> dict[str, float]:
    """Amplitudes are relative to the recording's RMS."""
    magnitude, hz = np.abs(stft(signal, 512, 256)) + 1e-12, np.linspace(0, RATE / 2, 257)
    amplitudes, powers = magnitude.sum(axis=0), np.square(magnitude).sum(axis=0)
    return {
        "centroid_hz": hz @ amplitudes / amplitudes.sum(),
        "mean_hz": hz @ powers / powers.sum(),
        "zero_crossings_per_s": np.diff(signal > 0).mean() * RATE,
        "rms": np.sqrt(np.mean(signal**2)),
        "variance": signal.var(),
        "max_amplitude": np.abs(signal).max(),
        "fundamental_hz": fundamental_hz(signal, RATE),
        "period_s": period(signal, RATE, *periods_s)[0],
    }


@hookimpl
def lingo_extractors() -> list[Extractor]:
    return [Extractor("features", NoParameters, extract, gives="features")]
