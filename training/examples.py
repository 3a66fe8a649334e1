"""Recordings for the detectors: organs alone, mixed and separated, and sounds from no chest."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from lingo_agent.dsp import Array, band_pass, rms
from lingo_agent.simulator import RATE
from lingo_agent_plugins.shared.detector_features import FRAME_S, HOP, detector_features
from lingo_agent_plugins.shared.prior import estimate_heart
from training import augment, corpus
from training.corpus import Clip
from training.distractors import distractor
from training.labels import Targets, heart_targets, lung_targets, unheard

SAMPLES, FOLDS = 8 * RATE - HOP, 4
TARGETS = {"heart": heart_targets, "lung": lung_targets}


@dataclass(frozen=True)
class Example:
    """`features` by `heart`, `lung` and `mixture`; `targets` and `clips` by organ."""

    features: dict[str, Array]
    targets: dict[str, Targets]
    clips: dict[str, Clip]

    def inputs(self, organ: str) -> Array:
        return np.concatenate([self.features[organ], self.features["mixture"]], axis=-1, dtype=np.float32)

    def fold(self, organ: str) -> int | None:
        clip = self.clips.get(organ)
        return clip.fold(FOLDS) if clip and clip.source != "simulator" else None


def example(audio: Array, targets: dict[str, Targets], clips: dict[str, Clip], rng: Generator | None = None) -> Example:
    """With `rng`, some separations are spoilt, so that a weak solver cannot lead a detector into a false finding."""
    audio = (audio / rms(audio)).astype(np.float32)
    fault = rng.random() if rng else 1
    if rng and fault < 0.05:
        heart = band_pass(audio, RATE, 0, 60 * 2 ** rng.uniform(0, 2.5), order=int(rng.integers(1, 5)))
    else:
        heart = estimate_heart(audio)
    if rng and 0.05 <= fault < 0.12:
        heart = rng.uniform(0, 1) * heart + rng.uniform(0, 1) * (audio - heart)
    parts = {"heart": heart, "lung": audio - heart, "mixture": audio}
    return Example({name: detector_features(x).astype(np.float16) for name, x in parts.items()}, targets, clips)


class Examples:
    def __init__(self, data: Path, rng: Generator) -> None:
        self.rng, self.children, self.lungs = rng, corpus.circor(data), corpus.sprsound(data)
        self.manikin = {kind: corpus.manikin(data, kind) for kind in ("heart", "lung", "mixed")}
        hearts, lungs = corpus.simulated(280, rng)
        slowed = [augment.slowed(clip, rng) for clip in self.children]
        wheezy = [augment.wheezy(clip, rng) for clip in 2 * self.lungs if clip.labels["label"] == "Normal"]
        self._pools = {
            "heart": ([self.children, slowed, self.manikin["heart"], hearts], (0.68, 0.13, 0.11, 0.08)),
            "lung": ([self.lungs, wheezy, self.manikin["lung"], lungs], (0.71, 0.15, 0.09, 0.05)),
        }

    def draw(self) -> Example:
        rng, frames = self.rng, SAMPLES // HOP + 1
        kind = str(rng.choice(["both", "heart", "lung", "mixed", "neither"], p=(0.46, 0.21, 0.22, 0.04, 0.07)))
        targets, clips = {organ: unheard(organ, frames) for organ in TARGETS}, {}
        audio = distractor(SAMPLES, rng) if kind == "neither" else np.zeros(SAMPLES, np.float32)
        for organ in {"both": ["heart", "lung"], "neither": []}.get(kind, [kind]):
            pools, chances = self._pools.get(organ, ([self.manikin["mixed"]], (1.0,)))
            pool = pools[rng.choice(len(pools), p=chances)]
            clip = pool[rng.integers(len(pool))]
            raw = rng.random() < (0.7 if kind == "lung" else 0.3 if organ == "heart" else 0)
            speed = np.exp(rng.uniform(-1, 1) * rng.choice((0.05, 0.2)))
            sound, start_s, speed = augment.excerpt(clip, SAMPLES, speed, int(rng.choice((0, 4, 10))), rng, raw=raw)
            for heard in TARGETS if organ == "mixed" else [organ]:
                targets[heard] = TARGETS[heard](clip, start_s + np.arange(frames) * FRAME_S * speed)
                clips[heard] = clip
            if clip.source == "sprsound" and not raw and rng.random() < 0.5:
                sound = band_pass(sound, RATE, rng.uniform(90, 130), order=6)
                sound /= rms(sound)
            elif clip.source == "sprsound" and kind == "lung":  # it may well carry a heartbeat
                targets["heart"] = unheard("heart", frames, audible=np.nan)
            audio += sound * 10 ** (rng.normal(0, 3.5) / 20)
        return example(self._spoilt(audio / rms(audio)), targets, clips, rng)

    def _spoilt(self, audio: Array) -> Array:
        rng = self.rng
        if rng.random() < 0.12:
            audio = augment.device(audio, rng)
        if rng.random() < 0.25:
            audio = audio + rms(audio) * augment.noise(SAMPLES, rng) * 10 ** (rng.uniform(-50, -15) / 20)
        if rng.random() < 0.06:
            limit = np.quantile(np.abs(audio), rng.uniform(0.95, 0.999))
            audio = np.clip(audio, -limit, limit)
        if rng.random() < 0.05:
            start = rng.integers(SAMPLES)
            audio[start : start + int(rng.uniform(0.05, 1.2) * RATE)] = 0
        return audio

    def whole(self, organ: str) -> Iterator[Example]:
        """Each real recording of an organ as it is; a patient's also under the other organ, equally loud."""
        patients, others = (self.children, self.lungs) if organ == "heart" else (self.lungs, self.children)
        for clip in patients + self.manikin[organ] + self.manikin["mixed"]:
            targets = {organ: TARGETS[organ](clip, np.arange(-(-len(clip.audio) // HOP) + 1) * FRAME_S)}
            yield example(clip.audio, targets, {organ: clip})
            if clip.source != "manikin":
                other = others[self.rng.integers(len(others))].audio[RATE:]
                other = np.resize(band_pass(other, RATE, 100 if organ == "heart" else 20, order=6), len(clip.audio))
                yield example(clip.audio + other / rms(other), targets, {organ: clip})
