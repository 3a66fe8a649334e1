"""Sound and pictures to embed in the page. Every signal here is (samples,) at `RATE`."""

import base64
import io
import wave

import numpy as np
from PIL import Image

from lingo_agent.dsp.spectra import Array, band_pass, power, stft

RATE = 8000  # the lowest that every browser plays
KNEE = 0.7  # playback is linear up to here
WINDOW, LOW_HZ, HIGH_HZ, ROWS, RANGE_DB = 512, 25, 2000, 144, 62
COLUMNS = 1000
SHADES = ["#ffffff", "#e8eef6", "#a9c7e0", "#4f93bf", "#35529b", "#43206b", "#170b26"]  # light paper, for printing


def peak(signal: Array) -> float:
    """The size of the usual peaks; a knock on the stethoscope does not count."""
    sizes = np.abs(signal[::2])
    sizes = sizes[sizes > 1e-6 * sizes.max()]
    return float(np.quantile(sizes, 0.997)) if len(sizes) else 0.0


def player(signal: Array) -> tuple[str, float]:
    """A WAV data address at an audible level, and the gain in dB that got it there."""
    audible = band_pass(signal, RATE, low_hz=15)  # drift would use up the headroom
    gain = KNEE / (peak(audible) or KNEE)
    linear = np.clip(audible * gain, -KNEE, KNEE)
    limited = linear + (1 - KNEE) * np.tanh((audible * gain - linear) / (1 - KNEE))
    file = io.BytesIO()
    with wave.open(file, "wb") as out:
        out.setparams((1, 2, RATE, len(signal), "NONE", ""))
        out.writeframes((limited * 32000).astype(np.int16).tobytes())
    return _address("audio/wav", file), float(20 * np.log10(gain))


def outline(signal: Array, full_scale: float) -> str:
    """SVG polygon points, in a box `COLUMNS` wide and from -100 to 100 high. It takes a signal at any rate."""
    edges = np.linspace(0, len(signal), COLUMNS, endpoint=False).astype(int)
    extremes = np.r_[np.maximum.reduceat(signal, edges), np.minimum.reduceat(signal, edges)[::-1]]
    heights = np.clip(-100 * extremes / (full_scale or 1), -100, 100).round().astype(int)
    places = [*range(COLUMNS), *reversed(range(COLUMNS))]
    return " ".join(f"{x},{y}" for x, y in zip(places, heights.tolist(), strict=True))


def spectrograms(signals: list[Array]) -> list[str]:
    """JPEG data addresses, with frequency on a log axis. All share the first one's scale of shades."""
    levels = [_decibels(signal) for signal in signals]
    top = np.quantile(levels[0][::2, ::2], 0.998)
    stops = np.array([list(bytes.fromhex(shade[1:])) for shade in SHADES])
    palette = np.stack([np.interp(np.linspace(0, len(stops) - 1, 256), range(len(stops)), c) for c in stops.T], 1)
    addresses = []
    for level in levels:
        image = Image.fromarray((255 * np.clip(1 + (level - top) / RANGE_DB, 0, 1)).astype(np.uint8))
        image.putpalette(palette.astype(np.uint8).tobytes())
        image.convert("RGB").save(file := io.BytesIO(), "JPEG", quality=80)
        addresses.append(_address("image/jpeg", file))
    return addresses


def height_of(hz: float) -> float:
    """How far up a spectrogram a frequency lies, in percent."""
    return float(100 * np.log(hz / LOW_HZ) / np.log(HIGH_HZ / LOW_HZ))


def _decibels(signal: Array) -> Array:
    """(ROWS, frames), highest frequency first."""
    spectrum = power(stft(signal, WINDOW, max(len(signal) // (2 * COLUMNS), 80))).T
    below, share = np.divmod(np.geomspace(HIGH_HZ, LOW_HZ, ROWS, dtype=np.float32)[:, None] * WINDOW / RATE, 1)
    rows = below[:, 0].astype(int)
    return np.asarray(10 * np.log10(spectrum[rows] * (1 - share) + spectrum[rows + 1] * share + 1e-12))


def _address(kind: str, file: io.BytesIO) -> str:
    return f"data:{kind};base64,{base64.b64encode(file.getbuffer()).decode()}"
