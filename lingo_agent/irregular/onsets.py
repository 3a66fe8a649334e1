"""Where new sounds begin."""

import numpy as np
from scipy import ndimage

from lingo_agent.dsp.spectra import Array, power, stft

HOP_S, HOP_CYCLES = 0.002, 0.17  # the longer counts, so that for low notes every span below grows with their period
WINDOW_HOPS = 12
MEMORY_HOPS = 15  # a rise counts only above this much of the past, or each cycle of a low note would be an onset
APART_S = 0.06
BANDS_AN_OCTAVE = 6
LOUDNESS = 0.4  # as a power of power; in decibels, a faint buzz would count as much as a note
FLOOR = 1e-6  # of the loudest band
RISE = 0.07  # the part of the loudness that must be new
CHUNK_HOPS = 4096


def onsets(audio: Array, rate: int, low_hz: float) -> Array:
    """The sample at which each new sound begins in (channels, samples), whose lowest strong tone is `low_hz`."""
    hop = round(max(HOP_S, HOP_CYCLES / low_hz) * rate)
    apart = max(round(APART_S * rate / hop), MEMORY_HOPS)
    bands = _band_powers(audio, hop)
    level = (bands + FLOOR * bands.max()) ** LOUDNESS
    lag = WINDOW_HOPS // 4
    past = ndimage.maximum_filter1d(level, MEMORY_HOPS, axis=0, origin=MEMORY_HOPS // 2, mode="nearest")
    rise = np.maximum(level[lag:] - past[:-lag], 0).sum(axis=1) / level[lag:].sum(axis=1)
    needed = np.maximum(RISE, ndimage.maximum_filter1d(rise, 2 * apart + 1) / 5)
    peaks: list[int] = []  # the first of each burst: a plucked note begins before its loudest click
    for peak in np.flatnonzero((rise > needed) & (rise == ndimage.maximum_filter1d(rise, 2 * lag + 1))) + lag:
        if not peaks or peak - peaks[-1] > apart:
            peaks.append(int(peak))
    return np.array([_lull(audio, peak * hop, hop) for peak in peaks], int)


def _band_powers(audio: Array, hop: int) -> Array:
    """(frames, bands), over all channels. The spectrogram itself is never held whole."""
    window, chunks = WINDOW_HOPS * hop, []
    edges = np.unique((2 ** np.arange(0, np.log2(window // 2), 1 / BANDS_AN_OCTAVE)).astype(int))
    for start in range(0, audio.shape[1], CHUNK_HOPS * hop):
        lead = min(start, window)
        spectrum = stft(audio[:, start - lead : start + CHUNK_HOPS * hop + window], window, hop)
        chunks.append(np.add.reduceat(power(spectrum[:, lead // hop :][:, :CHUNK_HOPS]).sum(axis=0), edges, axis=1))
    return np.concatenate(chunks)


def _lull(audio: Array, near: int, hop: int) -> int:
    """The quietest moment from five hops before a rise to two after it, where a cut disturbs least."""
    first = max(near - 6 * hop, 0)
    total = np.cumsum((audio[:, first : near + 3 * hop] ** 2).sum(axis=0), dtype=np.float64)
    return first + hop + int((total[2 * hop :] - total[: -2 * hop]).argmin())
