"""The steps around a solver that tells sources apart by their directions."""

from collections.abc import Callable

import numpy as np

from lingo_agent import LingoError, Recording, Separation
from lingo_agent.dsp import Array, in_pieces, rms
from lingo_agent_plugins.shared.channels import related
from lingo_agent_plugins.shared.prior import OVERLAP, estimate_heart
from lingo_agent_plugins.shared.prior_features import RATE
from lingo_agent_plugins.shared.review import reviewed_heart

SILENT = 1e-6  # of the recording's level


def separate_by_direction(recording: Recording, split: Callable[[Array, Array], Array], length: int) -> Separation:
    """Work through pieces of at most `length` samples at 4 kHz. Each names its own heart, so none can swap the rest.

    `split(signals, guess)` takes two or more channels at unit level, and the one-channel prior's heart in the first.
    It gives two sources as the first channel hears them, in any order.
    """
    if recording.channels < 2:
        raise LingoError("it needs two or more channels that differ, and this recording has one; use solver auto")

    def heart(piece: Array) -> Array:
        guess, level = estimate_heart(piece[0]), np.float32(rms(piece[0]))
        if level < SILENT or len(signals := related(piece / level)) == 1:
            return guess
        return level * reviewed_heart(split(signals, guess / level), guess / level)

    return recording.separation(in_pieces(heart, recording.working(RATE), length, OVERLAP), RATE)
