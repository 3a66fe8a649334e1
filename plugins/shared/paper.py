"""Algorithm 1 of Torabi et al. (2025), of which the paper's four solvers are cases. See docs/paper.md."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.random import Generator
from pydantic import BaseModel, Field

from lingo_agent import Recording, Separation
from lingo_agent.dsp import Array, random_start, refine_layers
from lingo_agent_plugins.shared.paper_penalty import RATE, Penalty
from lingo_agent_plugins.shared.paper_spectrogram import Spectrogram
from lingo_agent_plugins.shared.paper_waveforms import Waveforms

STRETCHES, STRETCH = 8, 4 * RATE  # a long recording is learned from this much of it

Alpha = Annotated[float, Field(ge=-2, le=10)]
Layers = Annotated[int, Field(ge=1, le=4)]
Scale = Annotated[float, Field(ge=0.1, le=1)]
Shift = Annotated[float, Field(ge=1, le=10)]
type Factors = tuple[list[Array], Array]  # the layers of A, and X


class Plain(BaseModel, extra="forbid", frozen=True):
    """What all four solvers have."""

    iterations: int = Field(120, ge=1, le=1000, description="Multiplicative updates of each layer.")
    rank: int = Field(12, ge=2, le=64, description="Spectrogram components, for one channel only.")


@dataclass(frozen=True)
class Detection:
    """One pass of the algorithm: Y becomes scale * Y + shift, and A is a product of layers."""

    alpha: float = 1.0
    layers: int = 1
    scale: float = 1.0
    shift: float = 1.0


class Layered(Plain, frozen=True):
    """The defaults of alpha and layers are the best cells of the paper's Table 1."""

    heart_alpha: Alpha = Field(0.5, description="Alpha of the divergence when finding the heart.")
    heart_layers: Layers = Field(2, description="Layers when finding the heart.")
    heart_scale: Scale = Field(1.0, description="Gain before the shift when finding the heart.")
    heart_shift: Shift = Field(1.0, description="Offset added when finding the heart.")
    lung_alpha: Alpha = Field(0.5, description="Alpha of the divergence when finding the lung.")
    lung_layers: Layers = Field(1, description="Layers when finding the lung.")
    lung_scale: Scale = Field(1.0, description="Gain before the shift when finding the lung.")
    lung_shift: Shift = Field(1.0, description="Offset added when finding the lung.")

    def detections(self) -> tuple[Detection, Detection]:
        return (
            Detection(self.heart_alpha, self.heart_layers, self.heart_scale, self.heart_shift),
            Detection(self.lung_alpha, self.lung_layers, self.lung_scale, self.lung_shift),
        )


def suits(recording: Recording) -> float:
    """These solvers are baselines; `auto` has better ones."""
    return 0.1


def separate(
    recording: Recording,
    parameters: Plain,
    detections: tuple[Detection, Detection],
    rng: Generator,
    penalty: Penalty | None = None,
    earlier: dict[tuple[Detection, int], Factors] | None = None,
) -> Separation:
    """The heart of the first detection and the lung of the second. Each continues from `earlier` if it is there."""
    signal = recording.working(RATE)
    view = view_of(signal)
    rank = parameters.rank if recording.channels == 1 else 2
    state, weights = {}, {}
    for detection in dict.fromkeys(detections):
        matrix = detection.scale * view.matrix + detection.shift * view.offset
        start = (earlier or {}).get((detection, rank)) or _start(matrix, rank, detection.layers, rng)
        layers, X = refine_layers(matrix, *start, alpha=detection.alpha, iterations=parameters.iterations)
        state[detection, rank] = layers, X
        A = np.linalg.multi_dot([*layers, np.eye(rank, dtype=X.dtype)])
        weights[detection] = A, view.weights(A, X, penalty)
    heart, lung = (view.part(signal, weights[each][0], weights[each][1][row]) for row, each in enumerate(detections))
    return recording.separation(heart, RATE, lung, state)


def excerpt(signal: Array) -> Array:
    """All of a short (..., samples), or stretches spread evenly over a long one."""
    if signal.shape[-1] <= STRETCHES * STRETCH:
        return signal
    starts = np.linspace(0, signal.shape[-1] - STRETCH, STRETCHES).astype(int)
    return np.concatenate([signal[..., start : start + STRETCH] for start in starts], axis=-1)


def view_of(signal: Array) -> Spectrogram | Waveforms:
    return Spectrogram(excerpt(signal)) if len(signal) == 1 else Waveforms(excerpt(signal))


def _start(matrix: Array, rank: int, layers: int, rng: Generator) -> Factors:
    """Inner layers start near the identity: a product of flat random ones is almost of rank one, and stalls."""
    first, X = random_start(matrix, rank, rng)
    return [first, *(np.eye(rank) + rng.uniform(0, 0.2 / rank, (rank, rank)) for _ in range(layers - 1))], X
