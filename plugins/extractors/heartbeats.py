"""Heart rate, S1 and S2 of every beat, and the rhythm."""

import numpy as np

from lingo_agent import Extractor, Finding, NoParameters, Recording, Results, Separation, hookimpl
from lingo_agent_plugins.shared.beats import TRUSTED, Beats, find_beats
from lingo_agent_plugins.shared.hearing import Hearing, confidence, events, evidence

LEAST_INTERVALS, LEAST_RHYTHM_STEPS = 3, 6
MARKED = 0.5  # beats are marked down to this certainty, once enough of them are trusted
# The typical change from one interval to the next, as a share of an interval. Breathing sways a healthy heart.
REGULAR_BELOW, IRREGULAR_ABOVE = 0.06, 0.13


def extract(recording: Recording, separation: Separation, parameters: NoParameters, needed: Results) -> Results:
    """The heart's rate from 30 to 220 bpm, its beats, and whether they are regular."""
    hearing: Hearing = needed["heart"]
    beats = find_beats(hearing.frames[:, :4], recording.joins_s)
    rate = _rate(beats) if hearing.audible else Finding.withheld("no heart sound is audible", "bpm")
    if rate.value is None:
        withheld = Finding.withheld(rate.reason or "")
        return {"heart_rate": rate, "heartbeats": withheld, "rhythm": withheld, "beats": None}
    first, second = (events(beats.phase(sound, MARKED), sound) for sound in ("S1", "S2"))
    heartbeats = Finding(
        value=len(first),
        unit="beats",
        confidence=confidence(beats.certainty[beats.certainty > MARKED].mean()),
        events=tuple(sorted(first + second, key=lambda event: event.start_s)),
    )
    return {"heart_rate": rate, "heartbeats": heartbeats, "rhythm": _rhythm(beats), "beats": beats}


def _rate(beats: Beats) -> Finding:
    usable = np.isfinite(beats.intervals_s)
    intervals = beats.intervals_s[usable]
    if len(intervals) < LEAST_INTERVALS or usable.mean() < 0.15:
        return Finding.withheld("too few beats in a row are clear", "bpm")
    bpm = 60 / intervals.mean()
    if not 28 <= bpm <= 230:
        return Finding.withheld("the beats fall outside 30 to 220 bpm", "bpm")
    # A beat that was missed or heard twice moves the mean, so few and unequal intervals prove nothing.
    if bpm * intervals.std() / intervals.mean() / np.sqrt(len(intervals)) > 8:
        return Finding.withheld("the clear beats are too few and too uneven", "bpm")
    certainty = beats.certainty[:-1][usable].mean()
    return Finding(value=round(float(bpm), 1), unit="bpm", confidence=confidence(certainty))


def _rhythm(beats: Beats) -> Finding:
    intervals = beats.intervals_s
    steps = np.abs(np.diff(intervals)) / np.nanmedian(intervals)
    steps = steps[np.isfinite(steps)]
    if len(steps) < LEAST_RHYTHM_STEPS or np.isfinite(intervals).mean() < 0.6:
        return Finding.withheld("too few beats in a row are clear to judge the rhythm")
    typical, certainty = np.median(steps), beats.certainty[beats.certainty > TRUSTED].mean()
    if typical > IRREGULAR_ABOVE and certainty > 0.8:
        return Finding(value="irregular", confidence=confidence(certainty * np.mean(steps > REGULAR_BELOW)))
    if typical < REGULAR_BELOW and np.mean(steps > 0.3) < 0.05:
        return Finding(value="regular", confidence=confidence(certainty * np.mean(steps < IRREGULAR_ABOVE)))
    return Finding.withheld("the beats vary a little, or a few are out of step; breathing and noise also cause that")


@hookimpl
def lingo_extractors() -> list[Extractor]:
    tested = evidence("heart_rate", "heartbeats", "rhythm")
    return [Extractor("heartbeats", NoParameters, extract, needs=["listening"], evidence=tested)]
