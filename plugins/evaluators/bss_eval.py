"""BSS-eval through mir_eval: Vincent, Gribonval and Fevotte's SDR, SIR and SAR against the true parts."""

import warnings

import numpy as np

from lingo_agent import Evaluator, LingoError, NoParameters, Recording, Separation, hookimpl
from lingo_agent.dsp import LIMIT_DB, Array, resample

RATE = 4000  # mir_eval forgives a filter of 512 samples, so the rate must be fixed for scores to be comparable
PIECE = 60 * RATE  # its memory grows with length
NAMES = [f"{part}_{measure}_db" for measure in ("sdr", "sir", "sar") for part in ("heart", "lung")]


def evaluate(
    recording: Recording, separation: Separation, parameters: NoParameters, truth: Separation
) -> dict[str, float]:
    """BSS-eval SDR, SIR and SAR of heart and lung, in dB. A swap counts as an error."""
    parts = (truth.heart, truth.lung, separation.heart, separation.lung)
    signals = np.stack([resample(part, recording.rate, RATE) for part in parts])
    pieces = np.array_split(signals, -(-signals.shape[1] // PIECE), axis=1)
    scores = [_scores(piece[:2], piece[2:]) for piece in pieces if piece[:2].any(axis=1).all()]
    if not scores:
        raise LingoError("the true heart or lung is silent; give both as they sound in the first channel")
    return dict(zip(NAMES, np.mean(scores, axis=0).ravel().tolist(), strict=True))


def _scores(truth: Array, estimates: Array) -> Array:
    """(measures, parts). mir_eval refuses a silent estimate, which here gets the lowest score."""
    from mir_eval.separation import bss_eval_sources

    sounding = estimates.any(axis=1, keepdims=True)
    estimates = np.where(sounding, estimates, truth)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # of its removal in 0.9, below which it is pinned
        scores = bss_eval_sources(truth.astype(np.float64), estimates.astype(np.float64), compute_permutation=False)
    return np.where(sounding.T, np.clip(scores[:3], -LIMIT_DB, LIMIT_DB), -LIMIT_DB)


@hookimpl
def lingo_evaluators() -> list[Evaluator]:
    return [Evaluator("bss_eval", NoParameters, evaluate, needs_truth=True)]
