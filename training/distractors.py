"""Sounds that come from no chest, so that the detectors learn to say nothing about them."""

import numpy as np
from numpy.random import Generator
from scipy import fft

from lingo_agent.dsp import Array, band_pass, rms
from lingo_agent.simulator import RATE
from training import augment


def distractor(samples: int, rng: Generator) -> Array:
    """Noise, hum, music, drums, voices, or a few of them together, at unit level."""
    makers = rng.choice(len(_MAKERS), rng.choice((1, 1, 2, 3)))
    sounds = [_MAKERS[index](samples, rng) for index in makers]
    signal = np.sum([sound / (rms(sound) + 1e-9) * rng.uniform(0.2, 1) for sound in sounds], axis=0)
    signal += augment.noise(samples, rng) * 10 ** rng.uniform(-4, -1)
    gain = augment.equaliser(fft.rfftfreq(samples, 1 / RATE), int(rng.choice((0, 10))), rng)
    signal = fft.irfft(fft.rfft(signal) * gain, samples)
    return np.asarray(signal / rms(signal), np.float32)


def _harmonics(hz: Array, rng: Generator) -> Array:
    angle, slope = 2 * np.pi * np.cumsum(hz) / RATE, rng.uniform(0.3, 3)
    orders = range(1, max(2, min(14, int(0.48 * RATE / hz.max()))))
    return np.asarray(np.sum([rng.uniform(0.3, 1) * np.sin(n * angle) / n**slope for n in orders], axis=0))


def _sequence(samples: int, notes: list[Array], rng: Generator) -> Array:
    """The notes on a steady beat, in a repeating or a random order."""
    signal, step = np.zeros(samples + 2 * RATE), rng.uniform(0.13, 1) * RATE
    repeating, rests = rng.random() < 0.5, rng.choice((0, 0.25))
    for n, start in enumerate(np.arange(rng.uniform(0, step), samples, step).astype(int)):
        note = notes[n % len(notes) if repeating else rng.integers(len(notes))]
        signal[start : start + len(note)] += note * (rng.random() >= rests)
    return signal[:samples]


def _music(samples: int, rng: Generator) -> Array:
    time, root = np.arange(int(rng.uniform(0.12, 1.6) * RATE)) / RATE, 38 * 2 ** rng.uniform(0, 4)
    swell = np.minimum(time / rng.uniform(0.002, 0.06), 1) * np.minimum((time[-1] - time) / 0.01, 1)
    swell *= np.exp(-time * rng.uniform(0, 9))
    vibrato = 1 + rng.choice((0, 0.01)) * np.sin(35 * time)
    pitches = root * 2 ** (rng.integers(0, 14, rng.integers(1, 8)) / 12)
    return _sequence(samples, [swell * _harmonics(hz * vibrato, rng) for hz in pitches], rng)


def _drums(samples: int, rng: Generator) -> Array:
    time, hits = np.arange(RATE // 2) / RATE, []
    for _ in range(rng.integers(1, 4)):
        hz = 45 * 2 ** rng.uniform(0, 3) * (1 + rng.uniform(0, 1.5) * np.exp(-40 * time))
        body = np.sin(2 * np.pi * np.cumsum(hz) / RATE) if rng.random() < 0.65 else rng.standard_normal(len(time))
        hits.append(body * np.exp(-time * 8 * 2 ** rng.uniform(0, 4)))
    return _sequence(samples, hits, rng)


def _voice(samples: int, rng: Generator) -> Array:
    def wander(hz: float) -> Array:
        curve = band_pass(rng.standard_normal(samples), RATE, 0, hz)
        return curve / rms(curve)

    pitch = 85 * 2 ** rng.uniform(0, 2.2) * 2 ** (rng.uniform(0.02, 0.25) * wander(rng.uniform(0.3, 3)))
    syllables = np.clip(wander(4) + rng.uniform(0, 2), 0, 1)
    return np.asarray(_harmonics(pitch, rng) * syllables + 0.1 * rng.standard_normal(samples) * (wander(5) > 1.3))


def _rumble(samples: int, rng: Generator) -> Array:
    low_hz = 10 * 2 ** rng.uniform(0, 5)
    return band_pass(rng.standard_normal(samples), RATE, low_hz, low_hz * rng.uniform(1.5, 10))


_MAKERS = (augment.noise, _rumble, _music, _music, _drums, _voice)
