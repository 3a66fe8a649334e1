"""Third and fourth heart sounds."""

import numpy as np

from lingo_agent import Extractor, Finding, NoParameters, Recording, Results, Separation, hookimpl
from lingo_agent.dsp import Array, resample
from lingo_agent_plugins.shared.beats import Beats
from lingo_agent_plugins.shared.detector_features import HOP, RATE
from lingo_agent_plugins.shared.hearing import Hearing, events, evidence

FASTEST_BPM = 110  # above it diastole is too short to hold a sound of its own, and none was there to learn from
WITHIN_FRAMES = 12  # S3 follows S2, and S4 precedes S1, by less than 0.2 s


def extract(recording: Recording, separation: Separation, parameters: NoParameters, needed: Results) -> Results:
    """An S3 early in diastole, an S4 late in it, or none."""
    hearing: Hearing = needed["heart"]
    beats: Beats | None = needed["beats"]
    if not beats:
        return {"extra_sounds": Finding.withheld(needed["heart_rate"].reason)}
    if needed["heart_rate"].value > FASTEST_BPM:
        return {"extra_sounds": Finding.withheld(f"they cannot be told above {FASTEST_BPM} bpm")}
    verdicts = {name: hearing.verdict(name) for name in ("S3", "S4")}
    present = [name for name, verdict in verdicts.items() if verdict.value]
    if len(present) == 1:
        marked = events(_loudest(separation, beats, present[0]), present[0])
        return {"extra_sounds": verdicts[present[0]].model_copy(update={"value": present[0], "events": marked})}
    if all(verdict.value is False for verdict in verdicts.values()):
        return {"extra_sounds": Finding(value="none", confidence=min(v.confidence or 0 for v in verdicts.values()))}
    return {"extra_sounds": Finding.withheld(hearing.obstacle or "an extra sound can be neither shown nor excluded")}


def _loudest(separation: Separation, beats: Beats, name: str) -> Array:
    """(beats, 2) frames around the loudest moment at the sound's end of each diastole."""
    heart = resample(separation.heart, separation.rate, RATE, HOP * int(beats.edges.max()))
    loudness, peaks = np.abs(heart).reshape(-1, HOP).max(axis=1), []
    for start, end in beats.phase("diastole"):
        first, last = (start + 2, start + WITHIN_FRAMES) if name == "S3" else (end - WITHIN_FRAMES, end - 1)
        if start <= first and last <= end:
            peaks.append(first + loudness[first:last].argmax())
    return np.add.outer(peaks, [-1, 3])


@hookimpl
def lingo_extractors() -> list[Extractor]:
    needs = ["listening", "heartbeats"]
    return [Extractor("extra_sounds", NoParameters, extract, needs=needs, evidence=evidence("extra_sounds"))]
