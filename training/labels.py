"""Targets for the detectors, from each data set's own labels. NaN marks what is not known."""

import numpy as np

from lingo_agent.dsp import Array
from lingo_agent_plugins.shared.detector_features import FRAMES, STATES, WHOLE
from training.corpus import Clip

# The part of systole that each of CirCor's timings fills.
MURMUR_SPANS = {"Early-systolic": (0, 0.55), "Mid-systolic": (0.2, 0.8), "Late-systolic": (0.45, 1)}
LUNG_WORDS = {"wheeze": "wheez", "crackles": "crackle", "rhonchi": "rhonchi"}
UNMARKED = np.nan  # SPRSound marks only some of the breaths in a recording
type Targets = tuple[Array, Array]  # (frames, FRAMES) and (WHOLE,)


def unheard(organ: str, frames: int, audible: float = 0) -> Targets:
    """For a recording without that organ."""
    per_frame = np.zeros((frames, len(FRAMES[organ])), np.float32)
    per_frame[:, : len(STATES) * (organ == "heart")] = np.nan
    whole = np.zeros(len(WHOLE[organ]), np.float32)
    whole[0] = audible
    return per_frame, whole


def heart_targets(clip: Clip, times_s: Array) -> Targets:
    """`times_s` holds each frame's time in the clip."""
    if clip.source == "circor":
        murmur = {"Present": 1, "Absent": 0}.get(clip.labels["murmur"], np.nan)
        diastolic, s3, s4 = bool(clip.labels["diastolic_timing"]), np.nan, np.nan
        systolic = bool(clip.labels["systolic_timing"])
    else:
        name = clip.labels["heart"].lower()
        murmur, diastolic, systolic, s3, s4 = (word in name for word in ("murmur", "diastolic", "systolic", "s3", "s4"))
    per_frame = np.full((len(times_s), len(FRAMES["heart"])), np.nan, np.float32)
    for start, end, state in clip.marks:
        inside = slice(*np.searchsorted(times_s, (start, end)))
        per_frame[inside, :-1] = np.array(STATES) == state
        per_frame[inside, -1] = murmur * (diastolic and state == "diastole")
        if state == "systole" and systolic:
            span = start + (end - start) * np.array(MURMUR_SPANS.get(clip.labels.get("systolic_timing", ""), (0, 1)))
            per_frame[slice(*np.searchsorted(times_s, span)), -1] = murmur
    marked = np.isfinite(per_frame[:, 0]).mean() if clip.marks else 1
    if clip.source == "circor":  # it has no label for extra sounds, which are rare in it: a soft "no"
        s3 = s4 = 0.02
    timing = diastolic if murmur == 1 and diastolic != systolic else np.nan
    whole = np.array([1, murmur, timing, s3, s4], np.float32)
    return per_frame, whole if marked > 0.3 else np.full_like(whole, np.nan)


def lung_targets(clip: Clip, times_s: Array) -> Targets:
    per_frame, whole = unheard("lung", len(times_s), audible=1)
    for column, word in enumerate(LUNG_WORDS.values()):
        if clip.source == "sprsound":
            if anywhere := any(word in label.lower() for _, _, label in clip.marks):
                per_frame[:, column] = UNMARKED
            for start, end, label in clip.marks:
                per_frame[slice(*np.searchsorted(times_s, (start, end))), column] = word in label.lower()
            whole[column + 1] = 1 if (per_frame[:, column] == 1).sum() > 8 else np.nan if anywhere else 0
        elif word in clip.labels["lung"].lower():
            per_frame[:, column], whole[column + 1] = np.nan, 1
    return per_frame, whole
