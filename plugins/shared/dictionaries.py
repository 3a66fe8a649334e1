"""Learned spectra of heart and lung: fitting them, and their file format."""

import zipfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.random import Generator

from lingo_agent import LingoError
from lingo_agent.dsp import Array, nmf, rms, stft

FORMAT = 1
RATE, WINDOW, HOP = 4000, 256, 64
BINS = 64  # up to 1 kHz; what lies above is the lung's
CONTEXT = (-4, -2, 0, 2, 4)  # frames: a thump differs from a breath more in its course than in its spectrum
RANK, MOST_PATCHES = 24, 30_000


def patches(spectrum: Array) -> Array:
    """(len(CONTEXT) * BINS, frames): each frame's magnitudes, stacked with its neighbours'."""
    reach, frames = max(CONTEXT), len(spectrum)
    magnitude = np.pad(np.abs(spectrum[:, :BINS]).T, ((0, 0), (reach, reach)), "edge")
    return np.concatenate([magnitude[:, reach + lag : reach + lag + frames] for lag in CONTEXT])


def unstacked(model: Array) -> Array:
    """(frames, BINS): the mean of what the patches say about each frame."""
    layers = model.reshape(len(CONTEXT), BINS, -1)
    return np.asarray(np.mean([np.roll(layer, lag, axis=1) for layer, lag in zip(layers, CONTEXT, strict=True)], 0).T)


def learn(signals: Iterable[Array], count: int, rng: Generator) -> Array:
    """One organ's dictionary from `count` clean signals at RATE. Each counts alike, whatever its level or length."""
    chosen = []
    for signal in signals:
        columns = patches(stft(signal / rms(signal), WINDOW, HOP))
        chosen.append(columns[:, rng.permutation(columns.shape[1])[: max(1, MOST_PATCHES // count)]])
    return nmf(np.concatenate(chosen, axis=1, dtype=np.float32), RANK, iterations=120, seed=int(rng.integers(2**32)))[0]


def save(path: Path, heart: Array, lung: Array) -> None:
    with path.open("xb") as file:
        np.savez_compressed(file, format=FORMAT, heart=heart, lung=lung)


def read(path: Path) -> tuple[Array, Array]:
    try:
        with np.load(path, allow_pickle=False) as stored:
            version, heart, lung = stored["format"], stored["heart"], stored["lung"]
    except OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile:
        raise LingoError(f"{path} is no dictionary file; make one with `lingo-agent fit dictionary`") from None
    if version != FORMAT:
        raise LingoError(f"{path} has format {version}, from a newer lingo-agent; upgrade to read it")
    return heart, lung
