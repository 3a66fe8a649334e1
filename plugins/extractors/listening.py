"""Runs the heart and lung detectors once, for the extractors that turn their output into findings."""

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lingo_agent import Extractor, NoParameters, Recording, Results, Separation, hookimpl
from lingo_agent.dsp import Array, hum, power, resample, rms, run_network, stft
from lingo_agent_plugins.shared.detector_features import HOP, RATE, detector_features, pooled
from lingo_agent_plugins.shared.hearing import Hearing
from lingo_agent_plugins.weights import FOLDER

PIECE_FRAMES, MARGIN_FRAMES = 2000, 64  # 32 s, and 1 s of context on either side
SHORTEST_S = {"heart": 3.0, "lung": 5.0}  # a few beats; one slow breath
MOST_CLIPPED = 0.05  # the detectors were trained up to here; past it, distortion passes for murmurs and crackles
LEAST_RATE = 2000
# Every member has to hear the organ with this logit. Drums thump as a heart does, but they ring, which raises the bar.
AUDIBLE, PITCH_COST = 1.5, 3.5


def extract(recording: Recording, separation: Separation, parameters: NoParameters, needed: Results) -> Results:
    """What the detectors hear in each separated sound, beside the mixture; also the shares of hum and clipping."""
    mixture = recording.working(RATE)[0]
    parts = {"heart": separation.heart, "lung": separation.lung}
    parts = {organ: resample(part, recording.rate, RATE, len(mixture)) for organ, part in parts.items()}
    count = -(-len(mixture) // HOP)
    outputs: dict[str, list[Array]] = {organ: [] for organ in parts}
    bars: dict[str, list[float]] = {organ: [] for organ in parts}
    hum_energy = 0.0
    for first, last in pairwise(np.linspace(0, count, -(-count // PIECE_FRAMES) + 1).astype(int)):
        lead = min(first, MARGIN_FRAMES)
        span = slice((first - lead) * HOP, (last + MARGIN_FRAMES) * HOP)
        mains = hum(mixture[span], RATE)
        hum_energy += rms(mains) ** 2 * (last - first) / count
        humming = rms(mains) > 0.05 * rms(mixture[span])
        piece = mixture[span] - mains * humming
        level = rms(piece) + 1e-9
        shared = detector_features(piece / level)
        for organ, part in parts.items():
            own = part[span] / recording.level
            own = own - hum(own, RATE) if humming else own
            bars[organ].append(AUDIBLE + (PITCH_COST * _pitched(own) if organ == "heart" else 0))
            features = np.concatenate([detector_features(own / level), shared], axis=-1)[None]
            outputs[organ].append(run_network(FOLDER / f"{organ}.onnx", features=features)[0][0, lead:][: last - first])
    clipped = _clipped(recording.mono)
    hearings = {organ: _hearing(organ, outputs[organ], bars[organ], recording, clipped.mean()) for organ in parts}
    return hearings | {"hum_share": hum_energy, "clipped": clipped}


def _hearing(
    organ: str, outputs: list[Array], bars: list[float], recording: Recording, clipped_share: float
) -> Hearing:
    pieces = np.array([pooled(piece, organ) for piece in outputs])
    pieces, obstacle = pieces[pieces[..., 0].min(axis=1) > bars].mean(axis=1), None
    if not len(pieces):
        obstacle = f"no {organ} sound is audible"
    elif recording.seconds < SHORTEST_S[organ]:
        obstacle = f"it takes at least {SHORTEST_S[organ]:g} s of sound"
    elif clipped_share > MOST_CLIPPED:
        obstacle = "the recording is too badly clipped"
    elif recording.rate < LEAST_RATE:
        obstacle = f"it takes a sample rate of at least {LEAST_RATE} Hz"
    return Hearing(organ, np.concatenate(outputs).mean(axis=1), pieces, obstacle)


def _pitched(signal: Array) -> float:
    """The share of the energy from 30 Hz to 1 kHz that lies in narrow lines."""
    spectrum = power(stft(signal, 1024, 512)).mean(axis=0)[:266]
    floor = np.median(sliding_window_view(spectrum, 17), axis=1)
    return float(np.maximum(spectrum[8:-8] - 2 * floor, 0).sum() / (spectrum[8:-8].sum() + 1e-20))


def _clipped(signal: Array) -> Array:
    """Which samples sit at a ceiling. Every recording has a highest sample, so it takes more than a few."""
    clipped = np.zeros(len(signal), bool)
    for at_limit in (signal >= 0.998 * signal.max(), signal <= 0.998 * signal.min()):
        if at_limit.sum() > max(8, 2e-4 * len(signal)):
            clipped |= at_limit
    return clipped


@hookimpl
def lingo_extractors() -> list[Extractor]:
    return [Extractor("listening", NoParameters, extract)]
