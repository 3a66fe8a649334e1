"""Wheeze, crackles and rhonchi."""

import numpy as np

from lingo_agent import Extractor, Finding, NoParameters, Recording, Results, Separation, hookimpl
from lingo_agent.dsp import runs
from lingo_agent_plugins.shared.detector_features import FRAMES
from lingo_agent_plugins.shared.hearing import Hearing, events, evidence

SMOOTHING_FRAMES = 9


def extract(recording: Recording, separation: Separation, parameters: NoParameters, needed: Results) -> Results:
    """Whether the breaths carry wheeze, crackles or rhonchi, and when."""
    return {name: _finding(needed["lung"], name) for name in FRAMES["lung"]}


def _finding(hearing: Hearing, name: str) -> Finding:
    verdict = hearing.verdict(name)
    if not verdict.value:
        return verdict
    curve = np.convolve(hearing.curve(name), np.hanning(SMOOTHING_FRAMES + 2), "same")
    return verdict.model_copy(update={"events": events(runs(curve > 0.5 * curve.max(), 3), name)})


@hookimpl
def lingo_extractors() -> list[Extractor]:
    return [Extractor("lung_sounds", NoParameters, extract, needs=["listening"], evidence=evidence(*FRAMES["lung"]))]
