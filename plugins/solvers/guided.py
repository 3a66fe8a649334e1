"""One channel: a mask network says roughly where the heart is, and NMF fitted to this recording refines it."""

from functools import partial

import numpy as np
from numpy.random import Generator
from pydantic import BaseModel, Field

from lingo_agent import Recording, Separation, Solver, Suggestion, hookimpl
from lingo_agent.dsp import Array, in_pieces, random_start, refine
from lingo_agent_plugins.shared.prior import OVERLAP, PASS_RATES, PIECE, Passes
from lingo_agent_plugins.shared.prior_features import LOW_BINS, RATE

ITERATIONS = 15


class Parameters(BaseModel, extra="forbid", frozen=True):
    passes: int = Field(1, ge=1, le=len(PASS_RATES), description="Runs to average; more is better and slower.")
    adaptation: float = Field(0.1, ge=0, le=1, description="Weight of the NMF fitted to this recording.")
    balance_db: float = Field(0, ge=-6, le=6, description="Above 0 gives doubtful sound to the heart.")
    sharpness: float = Field(1, ge=0.5, le=2, description="Above 1 divides doubtful sound more decisively.")
    rank: int = Field(6, ge=1, le=32, description="NMF components for each organ.")


def solve(recording: Recording, parameters: Parameters, rng: Generator) -> Separation:
    """A trained mask network refined by NMF. The best choice for one stethoscope."""

    def heart(piece: Array) -> Array:
        return Passes.of(recording, piece).heart(parameters.passes, partial(_refined, parameters, rng))

    return recording.separation(in_pieces(heart, recording.working(RATE)[0], PIECE, OVERLAP), RATE)


def _refined(parameters: Parameters, rng: Generator, spectrum: Array, mask: Array) -> Array:
    share = np.clip(mask.real, 1e-6, 1 - 1e-6)
    if parameters.adaptation:
        low = share[:, :LOW_BINS]
        low += parameters.adaptation * (_adapted(np.abs(spectrum[:, :LOW_BINS]), low, parameters.rank, rng) - low)
    if parameters.sharpness != 1 or parameters.balance_db:
        odds = (share / (1 - share + 1e-6)) ** parameters.sharpness * 10 ** (parameters.balance_db / 10)
        share = odds / (1 + odds)
    return np.asarray(mask + (share - mask.real))


def _adapted(magnitude: Array, share: Array, rank: int, rng: Generator) -> Array:
    """The heart's Wiener share, from spectra learned on each organ's estimate and then fitted to the mixture."""
    estimates = (magnitude * share).T, (magnitude * (1 - share)).T
    (heart_W, heart_H), (lung_W, lung_H) = (
        refine(estimate, *random_start(estimate, rank, rng), iterations=ITERATIONS) for estimate in estimates
    )
    W, H = refine(magnitude.T, np.c_[heart_W, lung_W], np.r_[heart_H, lung_H], iterations=2, fixed=2 * rank)
    heart, lung = np.square(W[:, :rank] @ H[:rank]), np.square(W[:, rank:] @ H[rank:])
    return np.asarray((heart / (heart + lung + 1e-20)).T)


def suggest(recording: Recording, separation: Separation, parameters: Parameters) -> list[Suggestion]:
    return [
        Suggestion({"passes": 5}, "averaging cancels errors"),
        Suggestion({"sharpness": 0.85}, "hedges where the organs overlap"),
        Suggestion({"adaptation": 0.25}, "trusts this recording's own spectra more"),
    ]


@hookimpl
def lingo_solvers() -> list[Solver]:
    return [
        Solver(
            "guided",
            Parameters,
            solve,
            suits=lambda recording: 0.9 if recording.channels == 1 else 0.5,
            tuned=("passes", "adaptation", "balance_db", "sharpness"),
            suggest=suggest,
        )
    ]
