"""NMF of an irregular transform's points (Smaragdis and Kim, 2013), with the components sorted into heart and lung."""

import numpy as np
from numpy.random import Generator
from pydantic import BaseModel, Field

import lingo_agent
from lingo_agent import Recording, Separation, Solver, TransformName, hookimpl
from lingo_agent.dsp import Array, heart_likeness, in_pieces

RATE = 2000
PIECE_S, OVERLAP_S = 16, 1  # each piece gets components of its own, so they follow a moving stethoscope
QUIET = 1e-6  # of the recording's level
DECISIVENESS = 20  # a component that is 0.1 more heart-like than the average goes 88% to the heart


class Parameters(BaseModel, extra="forbid", frozen=True):
    transform: TransformName = Field("reassigned", description="What turns the sound into points.")
    components: int = Field(3, ge=2, le=12, description="Sounds to find and sort into heart and lung.")
    window_s: float = Field(0.1, ge=0.02, le=0.3, description="Analysis window in seconds.")
    sigma_hz: float = Field(20, ge=2, le=100, description="Frequency kernel width; wider gives smoother spectra.")
    sigma_s: float = Field(0.03, ge=0.005, le=0.2, description="Time kernel width; wider blurs the beats.")


def solve(recording: Recording, parameters: Parameters, rng: Generator) -> Separation:
    """NMF of points off the regular grid; the components that pulse like a heartbeat make the heart."""

    def heart(piece: Array) -> Array:
        if np.ptp(piece) < QUIET:
            return np.zeros_like(piece)
        # Breath is noise, in which onsets are accidents.
        parts = lingo_agent.decompose(piece, RATE, seed=seed, onsets=False, **parameters.model_dump()).sources
        likeness = np.array([heart_likeness(part, RATE) for part in parts])
        lead = likeness - np.average(likeness, weights=np.sum(parts**2, axis=1))
        return np.asarray((1 / (1 + np.exp(-DECISIVENESS * lead))).astype(np.float32) @ parts)

    seed = int(rng.integers(2**32))
    return recording.separation(in_pieces(heart, recording.working(RATE)[0], PIECE_S * RATE, OVERLAP_S * RATE), RATE)


@hookimpl
def lingo_solvers() -> list[Solver]:
    return [Solver("irregular", Parameters, solve, suits=lambda recording: 0.1)]
