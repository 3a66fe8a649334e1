"""Murmurs, and where in the beat they fall."""

import numpy as np

from lingo_agent import Extractor, Finding, NoParameters, Recording, Results, Separation, hookimpl
from lingo_agent_plugins.shared.beats import Beats
from lingo_agent_plugins.shared.hearing import Hearing, events, evidence

PHASES = {"systolic": "systole", "diastolic": "diastole"}
# A murmur comes with every beat, so three beats in four have to show it with this chance. Quick breaths that fall into
# diastole sound much the same as a murmur there, which raises the bar.
RECURRING, RECURRING_AMONG_BREATHS = 0.18, 0.9


def extract(recording: Recording, separation: Separation, parameters: NoParameters, needed: Results) -> Results:
    """Whether there is a murmur, and whether it is systolic or diastolic."""
    hearing: Hearing = needed["heart"]
    beats: Beats | None = needed["beats"]
    murmur = hearing.verdict("murmur") if beats else Finding.withheld(needed["heart_rate"].reason)
    if not (beats and murmur.value):
        return {"murmur": murmur, "murmur_timing": Finding.withheld(murmur.reason or "there is no murmur")}
    curve = hearing.curve("murmur")
    spans = {timing: beats.phase(phase) for timing, phase in PHASES.items()}
    heard = {timing: np.array([curve[start:end].max() for start, end in spans[timing]]) for timing in PHASES}
    loudest = max(PHASES, key=lambda timing: heard[timing].mean())
    bar = RECURRING_AMONG_BREATHS if loudest == "diastolic" and needed["lung"].audible else RECURRING
    if np.quantile(heard[loudest], 0.25) < bar:
        unsure = Finding.withheld("a murmur-like sound is not clear in every beat, and may be breath or noise")
        return {"murmur": unsure, "murmur_timing": unsure}
    # The verdict on the whole recording and the frames have to agree: a diastolic murmur is the graver claim.
    diastolic = hearing.verdict("diastolic")
    timing = Finding.withheld("it cannot be placed in systole or diastole with certainty")
    if diastolic.value == (loudest == "diastolic"):
        timing = Finding(value=loudest, confidence=min(diastolic.confidence or 0, murmur.confidence or 0))
    marked = spans[loudest][heard[loudest] >= 0.5 * heard[loudest].max()]
    return {"murmur": murmur.model_copy(update={"events": events(marked, "murmur")}), "murmur_timing": timing}


@hookimpl
def lingo_extractors() -> list[Extractor]:
    tested = evidence("murmur", "murmur_timing")
    return [Extractor("murmur", NoParameters, extract, needs=["listening", "heartbeats"], evidence=tested)]
