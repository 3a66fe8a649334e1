"""What is wrong with the recording itself."""

import numpy as np

from lingo_agent import Evidence, Extractor, Finding, NoParameters, Recording, Results, Separation, hookimpl
from lingo_agent.dsp import power, runs, stft
from lingo_agent_plugins.shared.beats import TRUSTED
from lingo_agent_plugins.shared.detector_features import RATE
from lingo_agent_plugins.shared.hearing import events

SHORT_S = 5.0
CLIPPED_SHARE, HUM_SHARE, HISS_SHARE = 0.001, 0.1, 0.1
MARK_S = 0.05


def extract(recording: Recording, separation: Separation, parameters: NoParameters, needed: Results) -> Results:
    """The recording's worst fault, or `good`. The reason lists all of them."""
    heart, lung, beats, clipped = needed["heart"].audible, needed["lung"].audible, needed["beats"], needed["clipped"]
    hum, hiss = needed["hum_share"], _hiss_share(recording)
    clear_beats = beats is not None and np.mean(beats.certainty > TRUSTED) >= 0.5
    faults = [
        (not heart and not lung, "no_chest_sounds", "neither heart nor lung is audible"),
        (recording.seconds < SHORT_S, "too_short", f"it holds only {recording.seconds:.1f} s of sound"),
        (clipped.mean() > CLIPPED_SHARE, "clipping", f"{clipped.mean():.1%} of the samples are clipped"),
        (hum > HUM_SHARE, "hum", f"mains hum holds {hum:.0%} of the energy"),
        (hiss > HISS_SHARE, "noisy", "hiss is loud"),
        (heart and not clear_beats and not lung, "noisy", "most beats are unclear"),
        (lung and not clear_beats, "heart_not_audible", "the heart is not clearly audible"),
        (heart and not lung, "lung_not_audible", "no breath is audible"),
    ]
    found = [(word, reason) for applies, word, reason in faults if applies]
    if not found:
        return {"quality": Finding(value="good")}
    step = round(MARK_S * recording.rate)
    marks = runs(np.logical_or.reduceat(clipped, np.arange(0, len(clipped), step)))
    marked = events(marks + 0.5, "clipping", step / recording.rate) if clipped.mean() > CLIPPED_SHARE else ()
    return {"quality": Finding(value=found[0][0], reason="; ".join(reason for _, reason in found), events=marked)}


def _hiss_share(recording: Recording) -> float:
    """The share of the energy below 1 kHz that a flat, steady floor explains, in the first minute."""
    spectra = power(stft(recording.working(RATE)[0, : 60 * RATE], 256, 128))[:, :64]
    floor = np.quantile(spectra[:, 48:58].mean(axis=1), 0.2)
    return float(floor / (spectra.mean() + 1e-20))


@hookimpl
def lingo_extractors() -> list[Extractor]:
    tested = {"quality": Evidence(measured_on="simulated faults only; it follows fixed rules")}
    return [Extractor("quality", NoParameters, extract, needs=["listening", "heartbeats"], evidence=tested)]
