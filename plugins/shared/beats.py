"""From the chances of S1, systole, S2 and diastole in each frame to whole beats."""

from dataclasses import dataclass

import numpy as np

from lingo_agent.dsp import Array
from lingo_agent_plugins.shared.detector_features import FRAME_S, STATES

TRUSTED = 0.72  # the mean chance, over a beat's four phases, of the phase that was decoded
SHORTEST_S, LONGEST_S = 60 / 220 / 1.25, 60 / 30 * 1.4  # single beats stray beyond the range of rates


@dataclass(frozen=True)
class Beats:
    """`edges` is (beats, 5): the frames where S1, systole, S2, diastole and the next S1 begin.

    `s1_s` is each S1's centre. `whole` marks beats whose next S1 is known, with no cut in between.
    """

    edges: Array
    s1_s: Array
    certainty: Array
    whole: Array

    @property
    def intervals_s(self) -> Array:
        """From each S1 to the next; NaN unless both beats are trusted."""
        intervals, trusted = np.diff(self.s1_s), self.certainty > TRUSTED
        usable = self.whole[:-1] & trusted[:-1] & trusted[1:] & (intervals > SHORTEST_S) & (intervals < LONGEST_S)
        return np.where(usable, intervals, np.nan)

    def phase(self, name: str, least: float = TRUSTED) -> Array:
        """(beats, 2) frames of one of STATES, in the beats that are surer than `least`."""
        spans = self.edges[self.certainty > least][:, STATES.index(name) :][:, :2]
        return np.asarray(spans[spans[:, 1] > spans[:, 0]])


def find_beats(logits: Array, joins_s: tuple[float, ...]) -> Beats:
    """`logits` is (frames, 4), in the order of STATES."""
    chances = np.exp(logits - logits.max(axis=1, keepdims=True))
    chances /= chances.sum(axis=1, keepdims=True)
    path = _cyclic_path(np.log(chances + 1e-4))
    starts = np.flatnonzero(np.diff(path, prepend=-1))
    starts = starts[(len(STATES) - path[0]) % len(STATES) :]  # from the first S1 on
    count = -(-len(starts) // len(STATES))
    bounds = np.r_[starts, np.full(len(STATES) * count + 1 - len(starts), len(path))]
    edges = bounds[len(STATES) * np.arange(count)[:, None] + np.arange(len(STATES) + 1)]

    def sums(values: Array) -> Array:
        return np.asarray(np.diff(np.r_[0, np.cumsum(values, dtype=np.float64)][edges]))

    decoded, lengths = chances[np.arange(len(path)), path], np.diff(edges)
    certainty = (sums(decoded) / np.maximum(lengths, 1)).sum(axis=1) / (lengths > 0).sum(axis=1)
    s1_s = FRAME_S * sums(decoded * np.arange(len(path)))[:, 0] / (sums(decoded)[:, 0] + 1e-9)
    before, after = np.searchsorted(joins_s, FRAME_S * edges[:, [0, -1]]).T
    return Beats(edges, s1_s, certainty, (before == after) & (edges[:, -1] < len(path)))


def _cyclic_path(log_chances: Array) -> Array:
    """Viterbi through four states that can only stay or pass to the next."""
    a = b = c = d = 0.0
    entered = []
    for p, q, r, s in log_chances.tolist():
        from_d, from_a, from_b, from_c = d - 1, a - 1, b - 1, c - 1  # a small toll keeps noise from making beats
        entered.append((from_d > a, from_a > b, from_b > c, from_c > d))
        a, b, c, d = max(a, from_d) + p, max(b, from_a) + q, max(c, from_b) + r, max(d, from_c) + s
    state, path = int(np.argmax([a, b, c, d])), []
    for moves in reversed(entered):
        path.append(state)
        state = (state - moves[state]) % 4
    return np.array(path[::-1])
