"""What a detector network heard of one organ, and the verdicts that it supports."""

import json
from dataclasses import dataclass
from functools import cache

import numpy as np

from lingo_agent import Event, Evidence, Finding
from lingo_agent.dsp import Array
from lingo_agent_plugins.shared.detector_features import FRAME_S, FRAMES, WHOLE
from lingo_agent_plugins.weights import FOLDER

SURE = 0.9
MOST_CONFIDENCE = 0.99  # the labels themselves are no surer


@dataclass(frozen=True)
class Hearing:
    """`frames` is (frames, FRAMES) logits. `pieces` is (pieces, WHOLE) logits, for those in which it is audible.

    `obstacle` says why nothing may be concluded from the sound's character, or is None.
    """

    organ: str
    frames: Array
    pieces: Array
    obstacle: str | None

    @property
    def audible(self) -> bool:
        return len(self.pieces) > 0

    def curve(self, name: str) -> Array:
        """The chance that `name` sounds in each frame."""
        return sigmoid(self.frames[:, FRAMES[self.organ].index(name)])

    def verdict(self, name: str) -> Finding:
        """True or False with its calibrated confidence, or withheld."""
        if self.obstacle:
            return Finding.withheld(self.obstacle)
        limits = _stored(self.organ)[name]
        chances = sigmoid(limits["scale"] * self.pieces[:, WHOLE[self.organ].index(name)] + limits["bias"])
        chance = float(np.median(chances))
        if abs(chance - 0.5) < limits["doubt"]:
            return Finding.withheld("the evidence for it and against it is about equal")
        if chance < 0.5 and chances.max() > SURE:
            return Finding.withheld("it seems present in only a part of the recording; analyse shorter parts")
        return Finding(value=chance > 0.5, confidence=confidence(max(chance, 1 - chance)))


def sigmoid(logits: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


def confidence(chance: float) -> float:
    return round(min(float(chance), MOST_CONFIDENCE), 2)


def events(spans: Array, label: str, frame_s: float = FRAME_S) -> tuple[Event, ...]:
    """From (events, 2) first and past-the-last frames."""
    times_s = np.maximum(np.reshape(spans, (-1, 2)) - 0.5, 0) * frame_s
    return tuple(Event(start_s=start, end_s=end, label=label) for start, end in times_s.tolist())


def evidence(*names: str) -> dict[str, Evidence]:
    """As training/measure.py recorded it."""
    return {name: Evidence.model_validate(_stored("evidence")[name]) for name in names if name in _stored("evidence")}


@cache
def _stored(name: str) -> dict[str, dict[str, float]]:
    return dict(json.loads((FOLDER / f"{name}.json").read_text()))
