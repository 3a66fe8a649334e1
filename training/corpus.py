"""One split of the three data sets, `train` unless another is named, as clips at 4 kHz with their labels."""

import csv
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from numpy.random import Generator

from lingo_agent.dsp import Array, resample
from lingo_agent.simulator import RATE, simulate
from lingo_agent_plugins.shared.detector_features import STATES

type Mark = tuple[float, float, str]  # start s, end s, label


@dataclass(frozen=True)
class Clip:
    audio: Array
    source: str  # circor, sprsound, manikin or simulator
    patient: str
    labels: dict[str, str] = field(default_factory=dict)
    marks: list[Mark] = field(default_factory=list)

    def fold(self, folds: int) -> int:
        """The same for all of one patient's clips."""
        return zlib.crc32(self.patient.encode()) % folds


def _rows(folder: Path, split: str) -> Iterator[tuple[Path, Array, dict[str, str]]]:
    with (folder / "index.csv").open() as index:
        for row in csv.DictReader(index):
            if row["split"] == split:
                audio, rate = soundfile.read(folder / row["file"], dtype="float32")
                audio = resample(audio - audio.mean(), rate, RATE)
                yield folder / row["file"], audio / audio.std(), row


def circor(data: Path, split: str = "train") -> list[Clip]:
    clips = []
    for path, audio, row in _rows(data / "circor", split):
        table = np.loadtxt(path.with_suffix(".tsv"), ndmin=2)
        marks = sorted((start, end, STATES[int(state) - 1]) for start, end, state in table if state > 0)
        if marks:
            clips.append(Clip(audio, "circor", row["patient"], row, marks))
    return clips


def sprsound(data: Path, split: str = "train") -> list[Clip]:
    clips = []
    for path, audio, row in _rows(data / "sprsound", split):
        events = json.loads(path.with_suffix(".json").read_text())["event_annotation"]
        marks = sorted((int(event["start"]) / 1000, int(event["end"]) / 1000, event["type"]) for event in events)
        if row["label"] != "Poor Quality":
            clips.append(Clip(audio, "sprsound", row["patient"], row, marks))
    return clips


def manikin(data: Path, kind: str, split: str = "train") -> list[Clip]:
    rows = _rows(data / "manikin", split)
    return [Clip(audio, "manikin", path.name, row) for path, audio, row in rows if row["kind"] == kind]


def simulated(count: int, rng: Generator) -> tuple[list[Clip], list[Clip]]:
    """Hearts and lungs over the whole range of rates, which the children's recordings do not span."""
    hearts, lungs = [], []
    for n in range(count):
        bpm = float(np.exp(rng.uniform(np.log(30), np.log(220))))
        murmur: Any = (None, None, "systolic", "diastolic")[n % 4]
        extra: Any = (None, None, None, "S3", "S4")[n % 5] if bpm < 105 else None
        sound: Any = (None, "wheeze", None, "crackles", None, "rhonchi", None)[n % 7]
        case = simulate(
            heart_rate=bpm,
            breathing_rate=rng.uniform(8, 45),
            murmur=murmur,
            extra_sound=extra,
            irregular=n % 3 == 0 and bpm < 140,
            lung_sound=sound,
            seed=1000 + n,
        )
        half = min(0.055, (case.beats[0, 1] - case.beats[0, 0]) / 4)
        edges = (case.beats[:, :, None] + [-half, half]).ravel()
        marks = [(edges[i], edges[i + 1], STATES[i % 4]) for i in range(len(edges) - 1)]
        labels = {"heart": f"{murmur and f'{murmur} murmur'} {extra}", "lung": str(sound)}
        hearts.append(Clip((case.heart / case.heart.std()).astype(np.float32), "simulator", str(n), labels, marks))
        lungs.append(Clip((case.lung / case.lung.std()).astype(np.float32), "simulator", str(n), labels))
    return hearts, lungs
