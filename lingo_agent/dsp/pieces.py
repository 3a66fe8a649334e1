"""Long recordings in overlapping pieces, so that memory stays flat and time grows linearly."""

from collections.abc import Callable

import numpy as np

from lingo_agent.dsp.spectra import Array


def in_pieces(process: Callable[[Array], Array], signal: Array, length: int, overlap: int) -> Array:
    """Apply `process` to equal pieces of at most `length` along the last axis, and cross-fade the answers.

    `process` keeps the length of the last axis; it may change the others.
    """
    total = signal.shape[-1]
    if total <= length:
        return process(signal)
    count = -(-(total - overlap) // (length - overlap))
    starts = np.linspace(0, total - overlap, count + 1).astype(int)
    fade_in = np.sin(np.linspace(0, np.pi / 2, overlap, dtype=np.float32)) ** 2
    first = process(signal[..., : starts[1] + overlap])
    whole = np.empty((*first.shape[:-1], total), first.dtype)
    whole[..., : first.shape[-1]] = first
    for start, end in zip(starts[1:-1], starts[2:] + overlap, strict=True):
        piece = process(signal[..., start:end])
        seam = whole[..., start : start + overlap]
        seam += fade_in * (piece[..., :overlap] - seam)
        whole[..., start + overlap : end] = piece[..., overlap:]
    return whole
