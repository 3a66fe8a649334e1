"""Simulated inputs for the checks, and a tool's answer to one in a form that can be compared."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from pydantic import BaseModel

from lingo_agent.authoring.alone import needs_of
from lingo_agent.dsp.spectra import Array, resample
from lingo_agent.errors import LingoError
from lingo_agent.findings import Finding
from lingo_agent.recording import Recording, Separation
from lingo_agent.registry import Registry
from lingo_agent.simulator import RATE, simulate
from lingo_agent.toolbox import checked
from lingo_agent.tools import Extractor, Solver, Tool

type Answer = dict[str, Any]  # arrays of numbers, and words


class Fault(Exception):
    """A tool broke its contract. A LingoError from a tool is no fault, but a refusal with a reason."""


@dataclass(frozen=True)
class Trial:
    """Fresh inputs for one call. `separation` is a fair, imperfect one."""

    recording: Recording
    separation: Separation
    truth: Separation

    @classmethod
    def of(cls, seconds: float = 6, rate: int = RATE, channels: int = 1, gain: float = 1, sound: str = "") -> Trial:
        simulation = simulate(seconds, murmur="systolic", lung_sound="wheeze", channels=channels)
        heart, lung, audio = simulation.heart, simulation.lung, simulation.audio.T
        if sound:
            steps = np.arange(len(heart))
            audio = np.sin(2 * np.pi * 100 * steps / RATE) if sound == "tone" else 1.0 * (steps == len(steps) // 2)
            heart, lung = 0.7 * audio, 0.3 * np.roll(audio, 7)
        heart, lung, audio = (gain * resample(part, RATE, rate).astype(np.float32) for part in (heart, lung, audio))
        recording = Recording.of(audio.T, rate)
        estimate = 0.9 * heart + 0.1 * lung
        separation = checked(Separation(estimate, recording.mono - estimate, rate), recording)
        return cls(recording, separation, checked(Separation(heart, lung, rate), recording))

    def arrays(self) -> list[Array]:
        parts = [part for pair in (self.separation, self.truth) for part in (pair.heart, pair.lung)]
        return [self.recording.audio, self.recording.working(RATE), *parts]


def answer(tool: Tool, trial: Trial, parameters: BaseModel, registry: Registry) -> Answer:
    """Call the tool, and raise Fault if what it gives is not valid."""
    recording, separation = trial.recording, trial.separation
    if isinstance(tool, Solver):
        first = valid_separation(tool.function(recording, parameters, np.random.default_rng(0)), recording)
        parts = [first.heart, first.lung]
        if tool.resume and first.state is not None:
            resumed = tool.resume(recording, parameters, np.random.default_rng(0), first.state)
            parts.append(valid_separation(resumed, recording).heart)
        return {"heart or lung": np.stack(parts) / recording.level}
    if isinstance(tool, Extractor):
        given = tool.function(recording, separation, parameters, needs_of(tool, registry, recording, separation))
    else:
        truth = trial.truth if getattr(tool, "needs_truth", False) else None
        given = tool.function(recording, separation, parameters, truth)
    if not isinstance(given, Mapping):
        raise Fault(f"it returned a {type(given).__name__} in place of a dict")
    if not isinstance(tool, Extractor) and not (given and all(isinstance(score, Real) for score in given.values())):
        raise Fault("it must return at least one score, and numbers only")
    return {key: part for name, value in given.items() for key, part in _comparable(name, value, recording).items()}


def valid_separation(separation: Separation, recording: Recording) -> Separation:
    try:
        return checked(separation, recording)
    except LingoError as error:
        raise Fault(error) from None


def _comparable(name: str, value: Any, recording: Recording) -> Answer:
    """Other objects are working results for other extractors, and are checked through those."""
    if isinstance(value, Real):
        if not np.isfinite(float(value)):
            raise Fault(f"{name} is {value}")
        return {name: np.array(float(value))}
    if not isinstance(value, Finding):
        return {}
    if value.value is None and not value.reason:
        raise Fault(f"{name} is withheld without a reason")
    for event in value.events:
        if not -0.001 <= event.start_s <= event.end_s <= recording.seconds + 0.001:
            raise Fault(f"{name} has an event from {event.start_s:g} to {event.end_s:g} s in {recording.seconds:g} s")
    return {
        name: np.array(value.value) if type(value.value) is float else value.value,
        f"the confidence of {name}": np.array(value.confidence or 0),
        f"the events of {name}": np.array([(event.start_s, event.end_s) for event in value.events]),
    }


def difference(first: Answer, second: Answer, tolerance: float) -> str | None:
    """The name of the first part that differs."""
    for name in first | second:
        one, other = first.get(name), second.get(name)
        if isinstance(one, np.ndarray) and isinstance(other, np.ndarray):
            size = max(float(np.linalg.norm(one)), 1e-3)
            if one.shape != other.shape or np.linalg.norm(one - other) > tolerance * size:
                return name
        elif type(one) is not type(other) or one != other:
            return name
    return None
