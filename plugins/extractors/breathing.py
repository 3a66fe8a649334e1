"""The breathing rate, from how the lung sound's loudness and colour repeat."""

import numpy as np

from lingo_agent import Extractor, Finding, NoParameters, Recording, Results, Separation, hookimpl
from lingo_agent.dsp import Array, autocorrelation, band_pass, power, resample, stft
from lingo_agent_plugins.shared.detector_features import RATE
from lingo_agent_plugins.shared.hearing import Hearing, confidence, events, evidence

WINDOW, HOP = 256, 128
FRAME_RATE = RATE / HOP
BAND_EDGES = (8, 14, 24, 40, 64)  # bins: 125 Hz to 1 kHz
SHORTEST_S, LONGEST_S, PIECE_S = 1.0, 10.0, 40
LEAST_STRENGTH = 0.55
LEAST_LEAD = 0.15  # over half the period; with less, breathing in and out may each be a whole breath


def extract(recording: Recording, separation: Separation, parameters: NoParameters, needed: Results) -> Results:
    """Breaths a minute, from 6 to 60, when at least two whole breaths repeat clearly."""
    hearing: Hearing = needed["lung"]
    if hearing.obstacle or recording.joins_s:
        return {"breathing_rate": Finding.withheld(hearing.obstacle or "silence interrupts the recording", "/min")}
    lung = resample(separation.lung, recording.rate, RATE)
    pieces = [_loudness(piece / recording.level) for piece in np.array_split(lung, -(-len(lung) // (PIECE_S * RATE)))]
    clear = [found for piece in pieces if (found := _period(piece, needed["heart_rate"].value))]
    if 2 * len(clear) <= len(pieces):
        return {"breathing_rate": Finding.withheld("no breath repeats clearly enough to be counted", "/min")}
    period_s, strength = np.median(clear, axis=0)
    marked = events(_breaths(np.concatenate(pieces, axis=1).mean(axis=0), period_s), "breath", 1 / FRAME_RATE)
    rate = Finding(value=round(60 / period_s, 1), unit="/min", confidence=confidence(0.9 * strength), events=marked)
    return {"breathing_rate": rate}


def _loudness(lung: Array) -> Array:
    """(bands, frames), smooth and about zero."""
    bands = np.add.reduceat(power(stft(lung, WINDOW, HOP)), BAND_EDGES, axis=1).T[:-1]
    loudness = (bands / (bands.mean() + 1e-12)) ** 0.4
    return band_pass(loudness - loudness.mean(axis=1, keepdims=True), FRAME_RATE, 0, 2.0, order=2)


def _period(loudness: Array, heart_bpm: float | None) -> tuple[float, float] | None:
    frames, weights = loudness.shape[1], loudness.var(axis=1) + 1e-12
    values = np.average(autocorrelation(loudness), axis=0, weights=weights) * frames / (frames - np.arange(frames))
    lags = 1 + np.flatnonzero((values[1:-1] > values[:-2]) & (values[1:-1] >= values[2:]))
    lags = lags[lags <= min(LONGEST_S * FRAME_RATE, 0.45 * frames)]
    if not len(lags):
        return None
    lag = int(lags[values[lags] > values[lags].max() - LEAST_LEAD / 2][0])
    rivals = values[lags[lags < 0.7 * lag]]
    before, at, after = values[lag - 1 : lag + 2]
    period_s = (lag + (before - after) / (2 * (before - 2 * at + after))) / FRAME_RATE
    is_heartbeat = heart_bpm is not None and period_s < 1.5 * 60 / heart_bpm
    if at < LEAST_STRENGTH or rivals.max(initial=-1) > at - LEAST_LEAD or period_s < SHORTEST_S or is_heartbeat:
        return None
    return float(period_s), min(float(at), 1.0)


def _breaths(loudness: Array, period_s: float) -> Array:
    """(breaths, 2) frames around the loudest moment of each breath."""
    period = round(period_s * FRAME_RATE)
    peaks = [int(loudness[:period].argmax())]
    while (start := peaks[-1] + 3 * period // 4) + period // 2 <= len(loudness):
        peaks.append(start + int(loudness[start : start + period // 2].argmax()))
    return np.clip(np.add.outer(peaks, [-period // 6, period // 6]), 0, len(loudness) - 2)


@hookimpl
def lingo_extractors() -> list[Extractor]:
    needs = ["listening", "heartbeats"]
    return [Extractor("breathing", NoParameters, extract, needs=needs, evidence=evidence("breathing_rate"))]
