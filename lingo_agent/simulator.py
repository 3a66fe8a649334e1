"""Synthetic heart and lung sounds with known answers, so that demos and tests need no recordings."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator

from lingo_agent.dsp.spectra import Array, band_pass, rms

RATE = 4000
Murmur = Literal["systolic", "diastolic"]
ExtraSound = Literal["S3", "S4"]
LungSound = Literal["wheeze", "crackles", "rhonchi"]


@dataclass(frozen=True)
class Simulation:
    """A mixture and its true parts as heard in the first channel. `beats` is (beats, 2): S1 and S2 centres in s."""

    audio: Array
    heart: Array
    lung: Array
    rate: int
    beats: Array


def simulate(
    seconds: float = 15,
    *,
    heart_rate: float = 72,
    breathing_rate: float = 16,
    murmur: Murmur | None = None,
    extra_sound: ExtraSound | None = None,
    irregular: bool = False,
    lung_sound: LungSound | None = None,
    lung_db: float = 0,
    channels: int = 1,
    seed: int = 0,
) -> Simulation:
    """A chest recording at 4 kHz. Several channels differ in their gains only, as in the LingoNMF paper."""
    rng, time = np.random.default_rng(seed), np.arange(round(seconds * RATE)) / RATE
    beats = _beat_times(seconds, heart_rate, irregular, rng)
    heart = _heart(time, beats, murmur, extra_sound, rng)
    lung = _lung(time, breathing_rate, lung_sound, rng)
    heart, lung = 0.03 * heart / rms(heart), 0.03 * 10 ** (lung_db / 20) * lung / rms(lung)
    gains = np.stack([np.linspace(1, 0.35, channels), np.linspace(1, 1.6, channels)])
    audio = np.stack([heart, lung], axis=1) @ gains
    return Simulation(audio[:, 0] if channels == 1 else audio, heart, lung, RATE, beats[beats[:, 0] < seconds])


def _beat_times(seconds: float, bpm: float, irregular: bool, rng: Generator) -> Array:
    period, count = 60 / bpm, int(seconds * bpm / 60 * 1.5) + 2
    gaps = period * (rng.uniform(0.65, 1.35, count) if irregular else rng.normal(1, 0.015, count))
    first = np.cumsum(gaps) - gaps[0] + rng.uniform(0.15, 0.4)
    systole = min(0.34 * np.sqrt(period), 0.38) * rng.uniform(0.92, 1.05) * min(1, (period / 0.5) ** 0.4)
    return np.stack([first, first + systole], axis=1)


def _add(signal: Array, sound: Array, start_s: float) -> None:
    start = round(start_s * RATE)
    if 0 <= start < len(signal):
        signal[start : start + len(sound)] += sound[: len(signal) - start]


def _thump(hz: float, seconds: float, rng: Generator) -> Array:
    time = np.arange(round(seconds * RATE)) / RATE
    partials = [(1, 1.0), (1.5, rng.uniform(0.3, 0.7)), (2.3, rng.uniform(0.1, 0.3)), (3.6, 0.05)]
    tone = sum(gain * np.sin(2 * np.pi * (ratio * hz * time + rng.random())) for ratio, gain in partials)
    return np.asarray(tone * np.sin(np.pi * (time / seconds) ** 0.8) ** 3)


def _noise(samples: int, low_hz: float, high_hz: float, rng: Generator) -> Array:
    noise = band_pass(rng.standard_normal(samples), RATE, low_hz, high_hz, order=2)
    return noise / rms(noise)


def _heart(time: Array, beats: Array, murmur: Murmur | None, extra: ExtraSound | None, rng: Generator) -> Array:
    signal, pitch = 0.006 * _noise(len(time), 20, 150, rng), rng.uniform(38, 62)
    scale = min(1, (beats[0, 1] - beats[0, 0]) / 0.27)
    first, second = _thump(pitch, 0.13 * scale, rng), rng.uniform(0.5, 1) * _thump(1.35 * pitch, 0.1 * scale, rng)
    gallop, murmur_hz, murmur_gain = 0.4 * _thump(0.8 * pitch, 0.1, rng), rng.uniform(90, 170), rng.uniform(0.12, 0.3)
    for (s1, s2), following in zip(beats[:-1], beats[1:, 0], strict=True):
        _add(signal, first * rng.uniform(0.85, 1.15), s1 - 0.06 * scale)
        _add(signal, second * rng.uniform(0.85, 1.15), s2 - 0.045 * scale)
        if extra:
            _add(signal, gallop, (s2 + 0.16 if extra == "S3" else following - 0.13) - 0.045)
        if murmur:
            start, end = (s1 + 0.03, s2 - 0.02) if murmur == "systolic" else (s2 + 0.05, following - 0.05)
            samples = max(round((end - start) * RATE), 16)
            swell = np.sqrt(np.hanning(samples))
            _add(signal, murmur_gain * swell * _noise(samples, murmur_hz, 2.4 * murmur_hz, rng), start)
    return signal


def _lung(time: Array, per_minute: float, sound: LungSound | None, rng: Generator) -> Array:
    phase = (time * per_minute / 60 + rng.random()) % 1
    breath_in = np.sin(np.pi * np.clip(phase / 0.4, 0, 1)) ** 2
    breath_out = np.sin(np.pi * np.clip((phase - 0.42) / 0.42, 0, 1)) ** 2
    low_hz = rng.uniform(100, 170)
    signal = _noise(len(time), low_hz, 2.6 * low_hz, rng) * (0.04 + breath_in + rng.uniform(0.25, 0.55) * breath_out)
    if sound in ("wheeze", "rhonchi"):
        pitch = rng.uniform(280, 600) if sound == "wheeze" else rng.uniform(75, 120)
        angle = 2 * np.pi * np.cumsum(pitch * (0.9 + 0.12 * breath_out + 0.01 * _noise(len(time), 0, 15, rng))) / RATE
        overtones = (1, 0.2) if sound == "wheeze" else (0.8, 1, 0.6, 0.3)
        signal += 1.3 * np.sqrt(breath_out) * sum(gain * np.sin(n * angle) for n, gain in enumerate(overtones, 1))
    if sound == "crackles":
        for start_s in time[rng.random(len(time)) < 28 / RATE * breath_in]:
            pop = _thump(rng.uniform(200, 450), rng.uniform(0.008, 0.016), rng)
            _add(signal, rng.uniform(3, 8) * pop, start_s)
    return np.asarray(signal)
