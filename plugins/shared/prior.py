"""The learned one-channel prior: which share of each spectrogram bin is the heart's."""

from collections.abc import Callable
from weakref import WeakKeyDictionary

import numpy as np

from lingo_agent import Recording
from lingo_agent.dsp import Array, hum, in_pieces, istft, resample, rms, run_network
from lingo_agent_plugins.shared.prior_features import HOP, RATE, prior_features
from lingo_agent_plugins.weights import FOLDER

PIECE, OVERLAP = 16 * RATE, RATE
PASS_RATES = (RATE, 3600, 4400, 3800, 4200, 3400, 4700)
KEPT_S = 64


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


class Passes:
    """The network's answers to one piece at several playing speeds. It errs differently at each."""

    def __init__(self, piece: Array) -> None:
        self._piece, self._answers = without_loud_hum(piece), dict[int, tuple[Array, Array]]()

    @classmethod
    def of(cls, recording: Recording, piece: Array) -> Passes:
        """Shared by all steps of the loop and by its score, if the recording is short enough to keep them."""
        if recording.seconds > KEPT_S:
            return cls(piece)
        known, key = _kept.setdefault(recording, {}), piece.tobytes()
        return known.get(key) or known.setdefault(key, cls(piece))

    def answer(self, rate: int = RATE) -> tuple[Array, Array]:
        """As `heart_mask`, for the piece resampled to `rate` and played at 4 kHz."""
        if rate not in self._answers:
            self._answers[rate] = heart_mask(resample(self._piece, RATE, rate))
        return self._answers[rate]

    def heart(self, passes: int, refine: Callable[[Array, Array], Array] = lambda spectrum, mask: mask) -> Array:
        """The mean over the first `passes` speeds. `refine` may give another mask, and leaves its arguments alone."""
        samples = len(self._piece)
        total = np.zeros(samples, np.float32)
        for rate in PASS_RATES[:passes]:
            spectrum, mask = self.answer(rate)
            total += resample(
                istft(spectrum * refine(spectrum, mask), samples * rate // RATE, HOP), rate, RATE, samples
            )
        return total / np.float32(passes)


_kept: WeakKeyDictionary[Recording, dict[bytes, Passes]] = WeakKeyDictionary()


def estimate_heart(signal: Array) -> Array:
    """The network's heart in (samples,) at 4 kHz, of any length."""
    return in_pieces(lambda piece: Passes(piece).heart(1), signal, PIECE, OVERLAP)
