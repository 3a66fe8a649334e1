"""The score that steers the loop: a small network's estimate of the mean SI-SDR of heart and lung, in dB."""

from weakref import WeakKeyDictionary

import numpy as np

from lingo_agent import Evaluator, NoParameters, Recording, Separation, hookimpl
from lingo_agent.dsp import Array, resample, rms, run_network
from lingo_agent_plugins.shared.prior import PIECE
from lingo_agent_plugins.shared.prior_features import RATE
from lingo_agent_plugins.shared.signs import Expectation
from lingo_agent_plugins.weights import FOLDER

MOST_PIECES = 3  # spread over a long recording

_expected: WeakKeyDictionary[Recording, list[Expectation]] = WeakKeyDictionary()  # the loop asks at every step


def evaluate(recording: Recording, separation: Separation, parameters: NoParameters, truth: None) -> dict[str, float]:
    """Estimates the SI-SDR in dB with no true parts, from how independent, pure and as expected the outputs are."""
    length = PIECE * recording.rate // RATE
    count = min(max(recording.samples // length, 1), MOST_PIECES)
    starts = np.maximum((np.arange(count) + 0.5) * recording.samples / count - length / 2, 0).astype(int)
    levels = [rms(recording.mono[start : start + length]) + 1e-6 * recording.level for start in starts]

    def pieces(signal: Array) -> list[Array]:
        cuts = (signal[start : start + length] / np.float32(level) for start, level in zip(starts, levels, strict=True))
        return [resample(cut, recording.rate, RATE) for cut in cuts]

    if recording not in _expected:
        _expected[recording] = [Expectation.of(piece, recording.channels) for piece in pieces(recording.mono)]
    triples = zip(_expected[recording], pieces(separation.heart), pieces(separation.lung), strict=True)
    signs = np.stack([expectation.signs(np.stack(parts)) for expectation, *parts in triples])
    return {"blind": round(float(run_network(FOLDER / "blind.onnx", signs=signs[None])[0].mean()), 3)}


@hookimpl
def lingo_evaluators() -> list[Evaluator]:
    return [Evaluator("blind", NoParameters, evaluate)]
