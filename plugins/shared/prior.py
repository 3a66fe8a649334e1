"""The learned one-channel prior: which share of each spectrogram bin is the heart's."""

from collections.abc import Callable

import numpy as np

from lingo_agent.dsp import Array, hum, in_pieces, istft, resample, rms, run_network
from lingo_agent_plugins.shared.prior_features import HOP, RATE, prior_features
from lingo_agent_plugins.weights import FOLDER

PIECE, OVERLAP = 16 * RATE, RATE
PASS_RATES = (RATE, 3600, 4400, 3800, 4200, 3400, 4700)


def heart_mask(piece: Array) -> tuple[Array, Array]:
    """For (samples,) at 4 kHz, at most PIECE long: its `stft` and the heart's complex mask, both (frames, 129).

    The mask's real part lies between 0 and 1.
    """
    level = rms(piece) + 1e-20
    spectrum, per_frame, per_bin = prior_features(piece[None] / np.float32(level))
    logit, imaginary = run_network(FOLDER / "separator.onnx", per_frame=per_frame, per_bin=per_bin)
    mask = np.empty(logit.shape[1:], np.complex64)
    mask.real, mask.imag = 0.5 + 0.5 * np.tanh(logit[0] / 2), imaginary[0]
    return spectrum[0] * np.float32(level), mask


def without_loud_hum(piece: Array) -> Array:
    """The network has met faint hum only."""
    mains = hum(piece, RATE)
    return piece - mains if rms(mains) > 0.25 * rms(piece) else piece


def masked_heart(piece: Array) -> Array:
    spectrum, mask = heart_mask(piece)
    return istft(spectrum * mask, len(piece), HOP)


def averaged(heart_of: Callable[[Array], Array], piece: Array, passes: int) -> Array:
    """The mean answer at several playing speeds. The network errs differently at each."""
    hearts = (resample(heart_of(resample(piece, RATE, rate)), rate, RATE, len(piece)) for rate in PASS_RATES[:passes])
    return np.asarray(sum(hearts) / np.float32(passes))


def estimate_heart(signal: Array) -> Array:
    """The network's heart in (samples,) at 4 kHz, of any length."""
    return in_pieces(lambda piece: masked_heart(without_loud_hum(piece)), signal, PIECE, OVERLAP)
