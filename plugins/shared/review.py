"""A second look at two sources that were told apart by their directions.

Directions tell sources apart, not organs: two valves, or a chest and a noisy cable, split as cleanly as heart and lung
do. The one-channel prior is far surer of a source alone than of a mixture, so it is asked about each.
"""

import numpy as np

from lingo_agent.dsp import Array, envelope, heart_likeness, power, stft
from lingo_agent_plugins.shared.prior import estimate_heart
from lingo_agent_plugins.shared.prior_features import RATE

FAINTEST = 1e-3  # of the energy; less is no second source
DOMINANT = 0.85  # of the energy
STEADIEST = 0.15  # the envelope's relative spread: hiss has less, and an organ more
BOTH_ORGANS = (0.1, 0.9)  # the heart's share of a mixture

# Each pair runs from where a sign counts for nothing to where it counts in full.
CONTRAST = (0.15, 0.2)  # between the sources' votes for the heart
LEAKY, ENTANGLED = (0.18, 0.24), (0.36, 0.42)  # of `entanglement`, which is near 0.17 for independent sources
IMPURE, MIXED = (0.002, 0.01), (0.15, 0.22)  # the share of a source that the prior gives to the other organ
DECISIVE, BEYOND_DOUBT = (0.5, 0.25), (0.45, 0.37)  # overlap of the prior's parts: 0 if it splits, 1 if it scales
PULSING = (0.2, 0.3)  # of `heart_likeness`: a sound without it, such as a wheeze, never joins the heart
MURMURING = (0.45, 0.55)  # and a sound with this much never leaves it


def review(sources: Array, guess: Array) -> tuple[Array, float]:
    """The heart among (2, samples) at 4 kHz, and from 0 to 1 how far to trust it over the prior's `guess`."""
    energy, loudness = np.vecdot(sources, sources), envelope(sources, RATE)[0]
    if energy.min() <= FAINTEST * energy.sum() or (loudness.std(axis=1) < STEADIEST * loudness.mean(axis=1)).any():
        return guess, 0
    hearts = np.stack([estimate_heart(source) for source in sources])
    share = np.vecdot(hearts, sources) / energy
    votes, guessed = share, sources @ guess / energy
    overall = guessed @ energy / energy.sum()
    if share.max() < IMPURE[0] and overall < BOTH_ORGANS[0]:  # two lungs, whose overlap passed for a faint heart
        return hearts.sum(axis=0), 1
    if BOTH_ORGANS[0] < overall < BOTH_ORGANS[1]:  # so weaker signs may say which is which
        votes = share + guessed + [heart_likeness(source, RATE) for source in sources]
    is_heart = np.arange(2) == votes.argmax()

    foreign, tangle = np.abs(is_heart - share), entanglement(sources)
    overlap = (share - np.vecdot(hearts, hearts) / energy) / np.maximum(share * (1 - share), 1e-6)
    mixed = _ramp(foreign, MIXED) * _ramp(overlap, BEYOND_DOUBT)
    trust = _ramp(np.ptp(votes), CONTRAST)
    trust *= 1 - _ramp(tangle + min(foreign.sum(), 0.15) / 2, ENTANGLED)  # impure sources get less leeway
    trust *= 1 - mixed @ (energy > DOMINANT * energy.sum())  # that source is the chest, and the other is the room

    # Where the prior clearly hears the other organ in a source, that sound changes sides.
    moved = np.maximum(mixed, _ramp(foreign, IMPURE) * _ramp(overlap, DECISIVE) * _ramp(tangle, LEAKY))
    moved[is_heart] *= 1 - _ramp(heart_likeness((sources - hearts)[votes.argmax()], RATE), MURMURING)
    moved[~is_heart] *= _ramp(heart_likeness(hearts[votes.argmin()], RATE), PULSING)
    return (is_heart * (1 - moved)) @ sources + moved @ hearts, float(trust)


def _ramp(value: Array | float, span: tuple[float, float]) -> Array:
    return np.asarray(np.clip((value - span[0]) / (span[1] - span[0]), 0, 1))


def entanglement(sources: Array) -> float:
    """From 0 to 1: the sources' correlation within patches of 0.2 s by 60 Hz. One sound cut in two scores high."""
    first, second = stft(sources, 256, 128)
    frames = len(first) // 6 * 6
    products = np.stack([(first * second.conj()).real, power(first), power(second)])
    shared, *own = products[:, :frames, :128].reshape(3, -1, 6, 32, 4).sum(axis=(2, 4), dtype=np.float64)
    weights = (own[0] * own[1]) ** 0.25 + 1e-20
    return float(np.sum(np.abs(shared) / weights) / weights.sum())
