"""LingoNMF: PL-NMF with the frequency penalty of Torabi et al. (2025), eqs. 7 and 8."""

from typing import Any

import numpy as np
from numpy.random import Generator
from pydantic import Field

from lingo_agent import Recording, Separation, Solver, Suggestion, hookimpl
from lingo_agent.dsp import BAND_HZ, Array, centroid_hz, heart_likeness, power, resample
from lingo_agent_plugins.shared.paper import Layered, excerpt, separate, suits
from lingo_agent_plugins.shared.paper_penalty import RATE, Penalty
from lingo_agent_plugins.shared.paper_waveforms import Waveforms
from lingo_agent_plugins.shared.prior import PIECE, estimate_heart, heart_mask

LOW_HZ, HIGH_HZ = BAND_HZ
MARGIN_HZ = 5  # a centroid is flat at its extreme, so a target just beyond it pins the source best


class Parameters(Layered, frozen=True):
    heart_hz: float = Field(50, ge=LOW_HZ, le=HIGH_HZ, description="Target frequency of the heart sound.")
    lung_hz: float = Field(50, ge=LOW_HZ, le=HIGH_HZ, description="Target frequency of the lung sound.")
    weight: float = Field(0.01, ge=0, le=100, description="Weight of the penalty on missing the targets.")


def solve(recording: Recording, parameters: Parameters, rng: Generator, state: Any = None) -> Separation:
    """Multilayer NMF that pulls the heart and the lung towards two target frequencies, which need tuning."""
    penalty = Penalty(parameters.weight, parameters.heart_hz, parameters.lung_hz) if parameters.weight else None
    return separate(recording, parameters, parameters.detections(), rng, penalty, state)


def suggest(recording: Recording, best: Separation, parameters: Parameters) -> list[Suggestion]:
    """Targets measured from the recording and from the best separation so far."""
    audio = excerpt(recording.working(RATE))
    guess = estimate_heart(audio[0])
    heard = _centroids(guess, audio[0] - guess)
    reached = _centroids(*(resample(excerpt(part), best.rate, RATE) for part in (best.heart, best.lung)))
    suggestions = [
        _targets(heard, 0, "centres of the heart-like sound and the rest"),
        _targets(reached, 0.2 * min(reached), "the best parts so far, pushed apart"),
    ]
    if recording.channels == 1:
        return [*suggestions, _targets(heard, 0.2 * min(heard), "heart-like sound and the rest, pushed apart")]
    heart, lung = _centroids(*sorted(Waveforms(audio).extremes() @ audio, key=_heart_evidence, reverse=True))
    return [
        _targets((heart, lung), MARGIN_HZ, "centres of the two sounds in the channels"),
        _targets((lung, heart), MARGIN_HZ, "the same two sounds, heart and lung swapped"),
        *suggestions,
    ]


def _centroids(heart: Array, lung: Array) -> tuple[float, float]:
    return centroid_hz(heart, RATE), centroid_hz(lung, RATE)


def _heart_evidence(source: Array) -> float:
    """Periodicity, plus the share of the energy that the learned prior gives to the heart."""
    spectrum, mask = heart_mask((source[:PIECE] / (np.abs(source).max() + 1e-300)).astype(np.float32))
    return heart_likeness(source, RATE) + float(np.average(mask.real, weights=power(spectrum) + 1e-20))


def _targets(centroids: tuple[float, float], outward_hz: float, reason: str) -> Suggestion:
    heart, lung = centroids
    step = np.copysign(outward_hz, lung - heart)
    heart, lung = np.clip([heart - step, lung + step], LOW_HZ, HIGH_HZ).round().tolist()
    return Suggestion({"heart_hz": heart, "lung_hz": lung}, reason)


@hookimpl
def lingo_solvers() -> list[Solver]:
    tuned = ("heart_hz", "lung_hz")
    return [Solver("lingo", Parameters, solve, suits=suits, tuned=tuned, resume=solve, suggest=suggest, prompt="lingo")]
