"""Cuts a sound at its onsets, so that no analysis window holds the end of one note and the start of the next."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lingo_agent.dsp.spectra import Array

ONSET_FADE_S = 0.002  # on each side of a cut
LONGEST_S = 16  # a longer stretch is cut as well, gently, to keep memory flat
GENTLE_FADE_S = 0.5


class Piece(NamedTuple):
    """Samples `start` to `end`, with fades whose squares sum to one where pieces overlap.

    `note` counts the onsets before it.
    """

    start: int
    end: int
    fade_in: int
    fade_out: int
    note: int

    def of(self, audio: Array) -> Array:
        return self.faded(audio[:, self.start : self.end].copy())

    def faded(self, audio: Array) -> Array:
        """Fade in place. It is done before a transform and again after its inverse."""
        for edge in (audio[:, : self.fade_in], audio[:, ::-1][:, : self.fade_out]):
            edge *= np.sin(np.pi / 2 * (np.arange(edge.shape[1]) + 0.5) / edge.shape[1])
        return audio


def pieces(samples: int, rate: int, onsets: Array) -> list[Piece]:
    """Pieces that cover the sound. The onsets must be further apart than two fades."""
    sharp, gentle = round(ONSET_FADE_S * rate), round(GENTLE_FADE_S * rate)
    edges = [0, *onsets[(onsets > 2 * sharp) & (onsets < samples - 2 * sharp)].tolist(), samples]
    cuts = []  # where, half the fade, and the note that follows
    for note, (start, end) in enumerate(pairwise(edges)):
        within = np.linspace(start, end, -((start - end) // (LONGEST_S * rate)) + 1)[1:-1]
        cuts += [(start, sharp if note else 0, note), *((int(at), gentle, note) for at in within)]
    return [
        Piece(start - before, end + after, 2 * before, 2 * after, note)
        for (start, before, note), (end, after, _) in pairwise([*cuts, (samples, 0, 0)])
    ]
