"""What the mask network sees. Training and inference share this file."""

import numpy as np

from lingo_agent.dsp import Array, power, stft

RATE, WINDOW, HOP = 4000, 256, 64
LOW_BINS = 40  # up to 625 Hz, where heart and lung overlap and phase helps
SHORT_WINDOW = 64


def prior_features(signal: Array) -> tuple[Array, Array, Array]:
    """From (batch, samples) at unit level: the spectrum, features a frame, and features a low bin.

    All features are the same for either polarity.
    """
    spectrum = stft(signal, WINDOW, HOP)
    batch, frames, _ = spectrum.shape
    energy = power(spectrum)
    level = np.log(energy + 1e-4) / 5
    average = level.mean(axis=1, keepdims=True)

    # A short window at twice the frame rate times the thumps and crackles that the long one smears.
    padded = np.pad(signal, ((0, 0), (HOP // 4, HOP * 2)))
    short = np.log(power(stft(padded, SHORT_WINDOW, HOP // 2)[:, : 2 * frames, :16]) + 1e-4) / 5
    short = (short - short.mean(axis=1, keepdims=True)).reshape(batch, frames, -1)
    loudness = (energy[..., :LOW_BINS] / (energy[..., :LOW_BINS].mean(axis=1, keepdims=True) + 1e-3)) ** 0.25
    per_frame = [2 * (level - average), np.broadcast_to(average, level.shape), 2 * short, loudness]

    # Phase steps along frequency tell when a sound falls in the frame; along time, where in the bin.
    unit = spectrum[..., : LOW_BINS + 1] / np.sqrt(energy[..., : LOW_BINS + 1] + 1e-4)
    along_frequency = unit[..., 1:] * unit[..., :-1].conj()
    advance = np.exp(-2j * np.pi * np.arange(LOW_BINS) * HOP / WINDOW).astype(np.complex64)
    along_time = unit[..., :-1] * np.roll(unit[..., :-1], 1, axis=1).conj() * advance
    low = level[..., :LOW_BINS]
    per_bin: list[Array] = [
        low,
        2 * (low - average[..., :LOW_BINS]),
        loudness,
        np.sqrt(np.sqrt(energy[..., :LOW_BINS])) / 4,
    ]
    per_bin += [along_frequency.real, along_frequency.imag, along_time.real, along_time.imag]
    return spectrum, np.concatenate(per_frame, axis=-1), np.stack(per_bin, axis=-1)
