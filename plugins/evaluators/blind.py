"""The score that steers the loop: a small network's estimate of the mean SI-SDR of heart and lung, in dB."""

from weakref import WeakKeyDictionary

import numpy as np

from lingo_agent import Evaluator, NoParameters, Recording, Separation, hookimpl
from lingo_agent.dsp import resample, run_network
from lingo_agent_plugins.shared.prior import PIECE
from lingo_agent_plugins.shared.prior_features import RATE
from lingo_agent_plugins.shared.signs import Expectation
from lingo_agent_plugins.weights import FOLDER

MOST_PIECES = 3  # spread over a long recording

_expected: WeakKeyDictionary[Recording, list[Expectation]] = WeakKeyDictionary()  # the loop asks at every step


def evaluate(recording: Recording, separation: Separation, parameters: NoParameters, truth: None) -> dict[str, float]:
    """Estimates the SI-SDR in dB with no true parts, from how independent, pure and as expected the outputs are."""
    mixture = recording.working(RATE)[0]
    count = min(max(len(mixture) // PIECE, 1), MOST_PIECES)
    starts = np.maximum((np.arange(count) + 0.5) * len(mixture) / count - PIECE / 2, 0).astype(int)
    spans = [slice(start, start + PIECE) for start in starts]
    if recording not in _expected:
        _expected[recording] = [Expectation.of(recording, mixture[span]) for span in spans]
    parts = [resample(part, recording.rate, RATE, len(mixture)) for part in (separation.heart, separation.lung)]
    pieces = (np.array([part[span] / recording.level for part in parts], np.float32) for span in spans)
    signs = np.stack([expected.signs(piece) for expected, piece in zip(_expected[recording], pieces, strict=True)])
    return {"blind": round(float(run_network(FOLDER / "blind.onnx", signs=signs[None])[0].mean()), 3)}


@hookimpl
def lingo_evaluators() -> list[Evaluator]:
    return [Evaluator("blind", NoParameters, evaluate)]
