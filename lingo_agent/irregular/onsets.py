"""Where new sounds begin."""

import numpy as np
from scipy import ndimage

from lingo_agent.dsp.spectra import Array, power, stft

HOP_S = 0.002
WINDOW_HOPS = 12
MEMORY_HOPS = 15  # a rise counts only above this much of the past, or each cycle of a low note would be an onset
APART_HOPS = 30
BANDS_AN_OCTAVE = 6
FLOOR = 1e-6  # of the loudest band
RISE = 0.1  # the part of the loudness that must be new
CHUNK_HOPS = 4096


def onsets(audio: Array, rate: int) -> Array:
    """The sample at which each new sound begins in (channels, samples)."""
    hop = round(HOP_S * rate)
    bands = _band_powers(audio, hop)
    level = (bands + FLOOR * bands.max()) ** 0.4
    lag = WINDOW_HOPS // 4
    past = ndimage.maximum_filter1d(level, MEMORY_HOPS, axis=0, origin=MEMORY_HOPS // 2, mode="nearest")
    rise = np.maximum(level[lag:] - past[:-lag], 0).sum(axis=1) / level[lag:].sum(axis=1)
    needed = np.maximum(RISE, ndimage.maximum_filter1d(rise, 2 * APART_HOPS + 1) / 5)
    peaks: list[int] = []  # the first of each burst: a plucked note begins before its loudest click
    for peak in np.flatnonzero((rise > needed) & (rise == ndimage.maximum_filter1d(rise, 2 * lag + 1))) + lag:
        if not peaks or peak - peaks[-1] > APART_HOPS:
            peaks.append(peak)
    return np.array([_lull(audio, peak * hop, hop) for peak in peaks], int)


def _band_powers(audio: Array, hop: int) -> Array:
    """(frames, bands), over all channels. The spectrogram itself is never held whole."""
    window, chunks = WINDOW_HOPS * hop, []
    edges = np.unique((2 ** np.arange(0, np.log2(min(window // 2, 200)), 1 / BANDS_AN_OCTAVE)).astype(int))
    for start in range(0, audio.shape[1], CHUNK_HOPS * hop):
        lead = min(start, window)
        spectrum = stft(audio[:, start - lead : start + CHUNK_HOPS * hop + window], window, hop)
        chunks.append(np.add.reduceat(power(spectrum[:, lead // hop :][:, :CHUNK_HOPS]).sum(axis=0), edges, axis=1))
    return np.concatenate(chunks)


def _lull(audio: Array, near: int, hop: int) -> int:
    """The quietest moment around a rise, where a cut disturbs least."""
    first = max(near - WINDOW_HOPS // 2 * hop, 0)
    loudness = ndimage.uniform_filter1d((audio[:, first : near + 3 * hop] ** 2).sum(axis=0), 2 * hop)
    return first + int(loudness.argmin())
