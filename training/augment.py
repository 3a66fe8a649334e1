"""Other devices, rooms and patients, imitated on the clips that we have."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy import fft

from lingo_agent.dsp import Array, band_gain, band_pass, power, rms, stft
from lingo_agent.simulator import RATE
from training.corpus import Clip, Mark


def slowed(clip: Clip, rng: Generator) -> Clip:
    """A child's heart at an adult's rate, sometimes irregular: pauses grow while the sounds keep their pitch."""
    diastole, systole = rng.uniform(1.2, 3.5), rng.uniform(1, 1.6)
    jitter = 0.4 if rng.random() < 0.3 else 0.03
    pieces: list[Array] = []
    marks: list[Mark] = []
    position = 0
    for start, end, state in clip.marks:
        piece = clip.audio[round(start * RATE) : round(end * RATE)]
        stretch = {"diastole": diastole * rng.uniform(1 - jitter, 1 + jitter), "systole": systole}.get(state, 1)
        if stretch > 1 and len(piece) > 200:
            middle, reach = len(piece) // 2, len(piece) // 4
            # Playing the middle of the pause backwards and forwards leaves no click.
            swings = max(1, round((stretch - 1) * len(piece) / (4 * reach)))
            span = min(2 * reach, round((stretch - 1) * len(piece) / (2 * swings)))
            loop = piece[middle + reach - span : middle + reach]
            piece = np.concatenate([piece[: middle + reach], *[loop[::-1], loop] * swings, piece[middle + reach :]])
        pieces.append(piece)
        marks.append((position / RATE, (position + len(piece)) / RATE, state))
        position += len(piece)
    return replace(clip, audio=np.concatenate(pieces), marks=marks)


def wheezy(clip: Clip, rng: Generator) -> Clip:
    """Faint gliding tones added to some breaths. Only 40 children in the data wheeze, too few to learn it from."""
    audio, marks = clip.audio.copy(), []
    pitch, overtones, loudness = 130 * 2 ** rng.uniform(0, 2.2), rng.integers(1, 5), rng.uniform(7, 19)
    for start, end, label in clip.marks:
        samples = int(min(end - start, rng.uniform(0.15, 0.9)) * RATE)
        first = int(rng.uniform(start * RATE, max(start * RATE, end * RATE - samples)))
        breath = audio[first : first + samples]
        if len(breath) < 512 or rng.random() < 0.2:
            marks.append((start, end, label))
            continue
        course = np.linspace(-1, 1, len(breath))
        jitter = band_pass(rng.standard_normal(len(breath)), RATE, 0, 25)
        octaves = np.polyval(rng.normal(0, (0.05, 0.1, 0.11, 0.12)), course) + rng.uniform(0, 0.04) * jitter / rms(
            jitter
        )
        around = power(stft(breath, 128, 64)).mean(axis=0) / 48  # the variance of white noise that is as loud
        for order in range(1, overtones + 1):
            hz = order * pitch * 2**octaves
            density = np.interp(hz, np.linspace(0, RATE / 2, len(around)), around) * (hz < 0.45 * RATE)
            gain = np.sqrt(density / 43) * 10 ** ((loudness + rng.normal(0, 2) - 2 * (order - 1)) / 20)
            breath += gain * np.sqrt(1 - course**2) * np.sin(2 * np.pi * np.cumsum(hz) / RATE)
        marks.append((first / RATE, (first + len(breath)) / RATE, f"{label}+Wheeze"))
    return replace(clip, audio=audio, marks=marks)


def equaliser(hz: Array, depth_db: float, rng: Generator) -> Array:
    knots = np.geomspace(20, RATE / 2, rng.integers(4, 10))
    return np.asarray(10 ** (np.interp(hz, knots, rng.uniform(-depth_db, depth_db, len(knots))) / 20))


def excerpt(
    clip: Clip, samples: int, speed: float, depth_db: float, rng: Generator, *, raw: bool = False
) -> tuple[Array, float, float]:
    """A stretch of a clip, sped up and equalised, at unit level. Also where it began, in s, and its exact speed.

    Unless `raw`, it is chosen and filtered to hold as little as possible of anything but its own organ.
    """
    needed = fft.next_fast_len(round(samples * speed), real=True)
    first, last = 0, len(clip.audio)
    if clip.source == "circor" and not raw and rng.random() < 0.92:  # outside the marks there is often no heart to hear
        first, last = int(clip.marks[0][0] * RATE), int(clip.marks[-1][1] * RATE)
    start = int(rng.integers(first, max(first + 1, last - needed)))
    start = max(0, min(start, len(clip.audio) - needed))
    piece = clip.audio[start : start + needed]
    spectrum = fft.rfft(np.pad(piece, (0, needed - len(piece)), "reflect"))[: samples // 2 + 1]
    hz = np.arange(len(spectrum)) * RATE / samples
    gain = equaliser(hz, depth_db, rng)
    if clip.source == "sprsound" and not raw:  # these carry a heartbeat of their own, which must not be learned as lung
        gain *= band_gain(hz, 60 if rng.random() < 0.65 else rng.uniform(50, 120), order=6)
    elif clip.source == "circor" and rng.random() < 0.8:
        gain *= band_gain(hz, 20, order=6)
    signal = fft.irfft(spectrum * gain.astype(np.float32), samples)
    return signal * (rng.choice((-1, 1)) / (rms(signal) + 1e-9)).item(), start / RATE, needed / samples


def device(sources: Array, rng: Generator) -> Array:
    """The same band limits on every source, as one stethoscope's filter would set them."""
    hz = fft.rfftfreq(sources.shape[-1], 1 / RATE)
    gain = band_gain(hz, rng.uniform(0, 90), np.exp(rng.uniform(np.log(450), np.log(2500))), int(rng.integers(1, 7)))
    return np.asarray(fft.irfft(fft.rfft(sources) * gain.astype(np.float32), sources.shape[-1]))


def noise(samples: int, rng: Generator) -> Array:
    """Hiss of any colour or mains hum, at unit level."""
    if rng.random() < 0.2:
        angle = 2 * np.pi * rng.choice((50, 60)) * np.arange(samples) / RATE
        signal = np.sum([rng.random() ** n / n * np.sin(n * angle + rng.uniform(0, 7)) for n in range(1, 6)], axis=0)
    else:
        hz = fft.rfftfreq(samples, 1 / RATE)
        slope = (hz + 10) ** -rng.choice((0, 0, 0.5, 1))
        signal = fft.irfft(fft.rfft(rng.standard_normal(samples)) * slope, samples)
    return np.asarray(signal / rms(signal), np.float32)
