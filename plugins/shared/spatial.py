"""The steps around a solver that tells sources apart by their directions."""

from collections.abc import Callable

import numpy as np

from lingo_agent import LingoError, Recording, Separation
from lingo_agent.dsp import Array, in_pieces, power, rms
from lingo_agent_plugins.shared.channels import local_mean, recorded_bins, related, spectra, waveform
from lingo_agent_plugins.shared.prior import OVERLAP, estimate_heart
from lingo_agent_plugins.shared.prior_features import RATE
from lingo_agent_plugins.shared.review import review

WINDOW, HOP = 256, 64
HISS_WITHIN = 2.5  # times the floor
SILENT = 1e-6  # of the recording's level


def separate_by_direction(
    recording: Recording, split: Callable[[Array, Array], Array], length: int, denoise: float
) -> Separation:
    """Work through pieces of at most `length` samples at 4 kHz. Each names its own heart, so none can swap the rest.

    `split(signals, guess)` takes two or more channels at unit level, and the one-channel prior's heart in the first.
    It gives two sources as the first channel hears them, in any order. `denoise` is the share of the steady hiss
    outside them that neither output gets.
    """
    if recording.channels < 2:
        raise LingoError("it needs two or more channels that differ, and this recording has one; use solver auto")

    def organs(piece: Array) -> Array:
        first, guess, level = piece[0], estimate_heart(piece[0]), np.float32(rms(piece[0]))
        guessed = np.stack([guess, first - guess])
        if level < SILENT or len(signals := related(piece / level)) == 1:
            return guessed
        sources = split(signals, guess / level)
        heart, trust = review(sources, guess / level)
        hiss, more_heart = _leftovers(signals[0] - sources.sum(axis=0), guessed, recorded_bins(recording, WINDOW))
        heart = guess + trust * (level * (heart + more_heart) - guess)
        return np.stack([heart, first - heart - trust * denoise * level * hiss], dtype=np.float32)

    heart, lung = in_pieces(organs, recording.working(RATE), length, OVERLAP)
    return recording.separation(heart, RATE, lung)


def _leftovers(rest: Array, guessed: Array, bins: int) -> Array:
    """Of what came from neither direction: the steady hiss, and the prior's share of the heart in anything louder."""
    spectrum = spectra(rest, WINDOW, HOP)
    energy, believed = local_mean(power(spectrum)), local_mean(power(spectra(guessed, WINDOW, HOP))) + 1e-20
    hiss = spectrum * np.minimum(1, HISS_WITHIN * np.median(energy[:bins]) / (energy + 1e-20))
    return waveform(np.stack([hiss, (spectrum - hiss) * believed[0] / believed.sum(axis=0)]), len(rest), HOP)
