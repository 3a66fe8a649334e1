"""From sound to points, and from the points' shares back to sound."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lingo_agent.dsp.spectra import Array
from lingo_agent.irregular.pieces import Piece
from lingo_agent.irregular.transforms import Cells, Transform

WEAKEST = 3e-3  # of the strongest coefficient in a piece
POINTS_A_SECOND = 6000  # at most; the strongest are kept


class Points(NamedTuple):
    """Each is (points,). `energy` is a coefficient's magnitude, and `note` counts the onsets before the point."""

    hz: Array
    seconds: Array
    energy: Array
    note: Array


@dataclass(frozen=True)
class Analysis:
    """The points of one piece. `kept` holds, for each block, the flat indices of the coefficients that gave them."""

    piece: Piece
    points: Points
    kept: list[Array]


def analyse(audio: Array, rate: int, piece: Piece, transform: Transform) -> Analysis:
    """The strong coefficients of a piece of (channels, samples), as points."""
    blocks = transform.locate(piece.of(audio))
    energy = np.concatenate([cells.energy.ravel() for cells in blocks])
    most = min(len(energy), 1 + int(POINTS_A_SECOND * (piece.end - piece.start) / rate))
    least = max(WEAKEST * energy.max(), np.partition(energy, -most)[-most])
    kept = [_strong(cells, least) for cells in blocks]
    hz, seconds, energy = (
        np.concatenate([cells[field].flat[indices] for cells, indices in zip(blocks, kept, strict=True)])
        for field in range(3)
    )
    seconds = np.clip(seconds + piece.start / rate, piece.start / rate, piece.end / rate)
    return Analysis(piece, Points(np.clip(hz, 0, rate / 2), seconds, energy, np.full(len(hz), piece.note)), kept)


def _strong(cells: Cells, least: float) -> Array:
    """Each row keeps its strongest coefficient however weak, so that every other has a point near it."""
    strong = cells.energy > least
    strong[np.arange(len(strong)), cells.energy.argmax(axis=1)] = True
    return np.flatnonzero(strong).astype(np.int32)


def add_sources(sources: Array, audio: Array, analysis: Analysis, transform: Transform, shares: Array) -> None:
    """Add a piece to (components, channels, samples). A coefficient is shared out as the nearest point in its row."""
    piece, blocks = analysis.piece, transform.forward(analysis.piece.of(audio))
    firsts = np.cumsum([0, *map(len, analysis.kept)])[:-1]
    nearest = [
        first + _nearest(kept, *block.shape[1:])
        for first, kept, block in zip(firsts, analysis.kept, blocks, strict=True)
    ]
    for source, share in zip(sources, np.ascontiguousarray(shares.T, np.float32), strict=True):
        masked = [block * share[points] for block, points in zip(blocks, nearest, strict=True)]
        source[:, piece.start : piece.end] += piece.faded(transform.inverse(masked, piece.end - piece.start))


def _nearest(kept: Array, rows: int, columns: int) -> Array:
    """(rows, columns): which of the kept coefficients is the nearest in the same row."""
    row_start = kept[1:] // columns * columns
    borders = np.where(row_start > kept[:-1], row_start, (kept[:-1] + kept[1:] + 1) // 2)
    return np.repeat(np.arange(len(kept)), np.diff(borders, prepend=0, append=rows * columns)).reshape(rows, columns)
