"""From out-of-fold logits to probabilities, and to the band of doubt inside which a finding is withheld."""

import sys

import numpy as np
from sklearn.linear_model import LogisticRegression

from lingo_agent.dsp import Array
from lingo_agent_plugins.shared.detector_features import WHOLE
from training.examples import Example

AFFORDABLE = 0.005  # of the balanced score, in which a withheld answer counts a half
# Patients' recordings have too few of these, or no label for them, so the manikin's count too.
WITH_MANIKIN = ("diastolic", "S3", "S4", "rhonchi")


def calibrate(organ: str, logits: Array, examples: list[Example]) -> dict[str, dict[str, float]]:
    """For each verdict: probability = sigmoid(scale * logit + bias), withheld within `doubt` of a half.

    Common findings are calibrated as if present and absent were equally likely. Rare ones keep the share that they
    have in the data, which makes them harder to claim.
    """
    targets = np.array([example.targets[organ][1] for example in examples])
    patients = np.array([example.clips[organ].source != "manikin" for example in examples])
    thresholds = {}
    for column, name in list(enumerate(WHOLE[organ]))[1:]:
        rare = name in WITH_MANIKIN
        known = np.isfinite(targets[:, column]) & (patients | rare)
        logit, present = logits[known, column], targets[known, column] > 0.5
        if present.all() or not present.any():
            continue
        model = LogisticRegression(class_weight=None if rare else "balanced").fit(logit[:, None], present)
        chance = model.predict_proba(logit[:, None])[:, 1]
        scores = {doubt: _score(chance, present, doubt) for doubt in np.arange(0, 0.31, 0.025).round(3).tolist()}
        doubt = max(doubt for doubt, score in scores.items() if score >= max(scores.values()) - AFFORDABLE)
        doubt = max(doubt, 0.3 if rare else 0.05)
        scale, bias = round(float(model.coef_[0, 0]), 3), round(float(model.intercept_[0]), 3)
        thresholds[name] = {"scale": scale, "bias": bias, "doubt": doubt, "cross_validated": round(scores[doubt], 3)}
        print(name, thresholds[name], f"on {known.sum()}", file=sys.stderr, flush=True)
    return thresholds


def _score(chance: Array, present: Array, doubt: float) -> float:
    right = np.where(np.abs(chance - 0.5) < doubt, 0.5, (chance > 0.5) == present)
    return float(right[present].mean() + right[~present].mean()) / 2
