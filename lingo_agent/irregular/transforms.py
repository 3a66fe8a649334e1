"""Invertible transforms whose coefficients become points with real-valued frequencies and times."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple, Protocol

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from lingo_agent.dsp.spectra import Array, istft, power, stft

OVERLAP = 4
LOWEST_HZ = 16  # below this a filter bank has one band


class Cells(NamedTuple):
    """Where the coefficients of one block lie. Each is (rows, columns); a point must have some `energy`."""

    hz: Array
    seconds: Array
    energy: Array


class Transform(Protocol):
    """Coefficients come in blocks shaped (channels, rows, columns); neighbours in a row are alike."""

    def forward(self, audio: Array) -> list[Array]: ...

    def inverse(self, blocks: list[Array], samples: int) -> Array: ...

    def locate(self, audio: Array) -> list[Cells]: ...


def magnitude(block: Array) -> Array:
    """Over all channels, so that those in opposite phase do not cancel."""
    return np.asarray(np.sqrt(power(block).sum(axis=0)))


@dataclass(frozen=True)
class Stft:
    """The regular grid: a row is a frame."""

    rate: int
    window_s: float

    @property
    def hop(self) -> int:
        return int(fft.next_fast_len(max(2, round(self.window_s * self.rate / OVERLAP)), real=True))

    @property
    def window(self) -> int:
        return OVERLAP * self.hop

    def forward(self, audio: Array) -> list[Array]:
        return [stft(audio, self.window, self.hop)]

    def inverse(self, blocks: list[Array], samples: int) -> Array:
        return istft(blocks[0], samples, self.hop)

    def locate(self, audio: Array) -> list[Cells]:
        return [self.grid(self.forward(audio)[0])]

    def grid(self, spectrum: Array) -> Cells:
        frames, bins = np.ogrid[: spectrum.shape[1], : spectrum.shape[2]]
        hz, seconds = np.broadcast_arrays(bins * self.rate / self.window, frames * self.hop / self.rate)
        return Cells(hz, seconds, magnitude(spectrum))


class Reassigned(Stft):
    """Each bin moves to the centre of its energy in frequency and in time (Auger and Flandrin, 1995)."""

    def locate(self, audio: Array) -> list[Cells]:
        spectrum = self.forward(audio)[0]
        hz, seconds, energy = self.grid(spectrum)

        def against(changed: Array) -> Array:
            return np.asarray((self.forward(changed)[0] * spectrum.conj()).sum(axis=0))

        # The frequency is how far the phase turns in one sample; the time is the mean of a clock under the window.
        turn = np.angle(against(np.pad(audio[:, 1:], [(0, 0), (0, 1)])))
        clock = against(audio * np.arange(audio.shape[1], dtype=np.float32)).real / np.maximum(energy**2, 1e-30)
        # Where partials cancel, the estimates run away; none can lie outside the window or far from its main lobe.
        lobe_hz, half_s = 3 * self.rate / self.window, self.window / self.rate / 2
        hz = np.clip(np.abs(turn) * self.rate / (2 * np.pi), hz - lobe_hz, hz + lobe_hz)
        return [Cells(hz, np.clip(clock / self.rate, seconds - half_s, seconds + half_s), energy)]


class Sinusoidal(Reassigned):
    """The peaks of each frame at their instantaneous frequencies, at regular times."""

    def locate(self, audio: Array) -> list[Cells]:
        hz, _, energy = super().locate(audio)[0]
        peaks = energy == sliding_window_view(np.pad(energy, [(0, 0), (1, 1)]), 3, axis=1).max(axis=2)
        seconds = np.arange(len(hz))[:, None] * self.hop / self.rate
        return [Cells(hz, np.broadcast_to(seconds, hz.shape), energy * peaks)]


class Bands(NamedTuple):
    """Bands that are sampled equally often. `bins` and `gains` are (bands, coefficients)."""

    hz: Array
    bins: Array
    gains: Array


@dataclass(frozen=True)
class FilterBank:
    """Analytic filters of equal width in octaves, each sampled as often as its width needs: a row is a band.

    Their squared gains sum to one at every frequency, so filtering twice and adding up is the exact inverse.
    """

    rate: int
    window_s: float
    bands_an_octave: int

    def forward(self, audio: Array) -> list[Array]:
        size = self._size(audio.shape[-1])
        spectrum = fft.rfft(audio, size)
        return [fft.ifft(spectrum[:, bins] * gains, norm="ortho") for _, bins, gains in _bands(self, size)]

    def inverse(self, blocks: list[Array], samples: int) -> Array:
        size = self._size(samples)
        spectrum = np.zeros((len(blocks[0]), size // 2 + 1), np.complex64)
        for block, (_, bins, gains) in zip(blocks, _bands(self, size), strict=True):
            for total, part in zip(spectrum, fft.fft(block, norm="ortho") * gains, strict=True):
                np.add.at(total, bins.ravel(), part.ravel())
        return np.asarray(fft.irfft(spectrum, size)[:, :samples])

    def locate(self, audio: Array) -> list[Cells]:
        size, cells = self._size(audio.shape[-1]), []
        for block, bands in zip(self.forward(audio), _bands(self, size), strict=True):
            samples = np.arange(block.shape[2]) * size / block.shape[2]
            samples[samples > (size + audio.shape[-1]) / 2] -= size  # ringing before the start wraps round
            hz, seconds = np.broadcast_arrays(bands.hz[:, None], samples / self.rate)
            cells.append(Cells(hz, seconds, magnitude(block) / np.sqrt(size)))
        return cells

    def _size(self, samples: int) -> int:
        return 1 << (samples + round(2 * self.window_s * self.rate)).bit_length()


@lru_cache(maxsize=8)
def _bands(bank: FilterBank, size: int) -> list[Bands]:
    octaves = np.log2(np.maximum(fft.rfftfreq(size, 1 / bank.rate) / LOWEST_HZ, 1))
    place = octaves * bank.bands_an_octave  # band n covers n - 1 to n + 1
    band = np.arange(np.ceil(place[-1]) + 1)
    first, end = np.searchsorted(place, band - 1, "right"), np.searchsorted(place, band + 1)
    band, first, end = band[end > first], first[end > first], end[end > first]
    lengths, groups = 2 ** np.ceil(np.log2(end - first)).astype(int), []
    for length in np.unique(lengths):
        own = lengths == length
        bins = first[own, None] + np.arange(length)
        inside, bins = bins < end[own, None], np.minimum(bins, len(place) - 1)
        gains = inside * np.cos(np.pi / 2 * (place[bins] - band[own, None]))
        groups.append(Bands(LOWEST_HZ * 2 ** (band[own] / bank.bands_an_octave), bins, gains.astype(np.float32)))
    return groups


TRANSFORMS: dict[str, Callable[[int, float], Transform]] = {
    "reassigned": Reassigned,
    "sinusoidal": Sinusoidal,
    "constant-q": partial(FilterBank, bands_an_octave=36),
    "wavelet": partial(FilterBank, bands_an_octave=8),
    "stft": Stft,
}
