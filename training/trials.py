"""Recordings of the `val` split with the findings that their labels imply. Nothing is learned from them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from lingo_agent.dsp import Array, band_pass, rms
from lingo_agent.simulator import RATE, simulate
from training import corpus
from training.corpus import Clip
from training.labels import LUNG_WORDS

type Trial = tuple[Array, dict[str, Any]]


def groups(data: Path) -> dict[str, list[Trial]]:
    hearts = [clip for clip in corpus.circor(data, "val") if clip.labels["murmur"] != "Unknown"]
    lungs = corpus.sprsound(data, "val")
    normal_hearts = [band_pass(clip.audio, RATE, 20, order=6) for clip in hearts if clip.labels["murmur"] == "Absent"]
    normal_lungs = [band_pass(clip.audio, RATE, 100, order=6) for clip in lungs if clip.labels["label"] == "Normal"]
    of_hearts = [trial for clip in hearts for trial in _heart_trials(clip)]
    of_lungs: list[Trial] = [(c.audio, {name: c.labels[name] == "1" for name in ("wheeze", "crackles")}) for c in lungs]
    return {
        "children": of_hearts + of_lungs,
        "children, under the other organ": [*_buried(of_hearts, normal_lungs), *_buried(of_lungs, normal_hearts)],
        "manikin, one organ": [_manikin(c) for kind in ("heart", "lung") for c in corpus.manikin(data, kind, "val")],
        "manikin, both organs": [_manikin(clip) for clip in corpus.manikin(data, "mixed", "val")],
        "simulator": list(_simulated()),
    }


def _heart_trials(clip: Clip) -> Iterator[Trial]:
    """The whole recording for murmurs, and its longest annotated stretch for beats."""
    truth: dict[str, Any] = {"murmur": clip.labels["murmur"] == "Present"}
    if truth["murmur"] and bool(clip.labels["systolic_timing"]) != bool(clip.labels["diastolic_timing"]):
        truth["murmur_timing"] = "systolic" if clip.labels["systolic_timing"] else "diastolic"
    yield clip.audio, truth
    marks = np.array([(start, end, state == "S1") for start, end, state in clip.marks])
    stretch = max(np.split(marks, np.flatnonzero(marks[1:, 0] - marks[:-1, 1] > 0.05) + 1), key=len)
    start, end = stretch[0, 0], stretch[-1, 1]
    if end - start > 5:
        s1 = stretch[stretch[:, 2] == 1, :2].mean(axis=1) - start
        yield clip.audio[int(start * RATE) : int(end * RATE)], {"heartbeats": s1, "heart_rate": 60 / np.diff(s1).mean()}


def _buried(trials: list[Trial], others: list[Array]) -> Iterator[Trial]:
    for number, (audio, truth) in enumerate(trials):
        other = np.resize(others[number % len(others)][RATE:], len(audio))
        yield audio + other * rms(audio) / rms(other), truth


def _manikin(clip: Clip) -> Trial:
    """An organ that is not playing gets no truth here, nor does a block's rhythm, which may be either."""
    heart, lung = clip.labels["heart"].lower(), clip.labels["lung"].lower()
    truth: dict[str, Any] = {name: word in lung for name, word in LUNG_WORDS.items() if lung}
    if heart:
        truth |= {"murmur": "murmur" in heart, "extra_sounds": heart.upper() if heart in ("s3", "s4") else "none"}
        if "murmur" in heart:
            truth["murmur_timing"] = "diastolic" if "diastolic" in heart else "systolic"
        if "block" not in heart:
            truth["rhythm"] = "irregular" if "fibrillation" in heart else "regular"
    return clip.audio, truth


def _simulated() -> Iterator[Trial]:
    rng = np.random.default_rng(0)
    for seed in range(40):
        bpm, breaths, irregular = rng.uniform(40, 130), rng.uniform(10, 40), seed % 2 == 0
        chest = simulate(heart_rate=bpm, breathing_rate=breaths, irregular=irregular, seed=seed)
        yield chest.audio, {"breathing_rate": breaths, "rhythm": "irregular" if irregular else "regular"}
