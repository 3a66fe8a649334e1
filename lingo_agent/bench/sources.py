"""Pairs of a clean heart and a clean lung sound, from two folders or from the simulator."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from lingo_agent.batch.entries import entries
from lingo_agent.batch.manifest import Entry, read_manifest
from lingo_agent.bench.plan import Plan
from lingo_agent.dsp import Array, band_pass, rms
from lingo_agent.errors import LingoError, unknown
from lingo_agent.files import load
from lingo_agent.inputs import naming
from lingo_agent.recording import Recording
from lingo_agent.simulator import RATE, simulate

LUNG_DB = (-5, 0, 5)  # against the heart, in turn
LEVEL = 0.01
HEARTS: list[dict[str, Any]] = [{"irregular": True}, {}, {"murmur": "systolic"}, {"extra_sound": "S3"}, {}]
LUNGS: list[dict[str, Any]] = [{"lung_sound": sound} for sound in ("wheeze", None, "crackles", "rhonchi")]


@dataclass(frozen=True, eq=False)
class Pair:
    name: str
    sounds: Array  # (2, samples) at RATE: heart and lung


def pairs(plan: Plan, seed: int) -> Iterator[Pair]:
    """The same seed gives the same pairs, and a higher count only adds to them."""
    found = _recorded(plan.hearts, plan.lungs, plan, seed) if plan.hearts and plan.lungs else _simulated(plan, seed)
    for (name, *sounds), lung_db in islice(zip(found, cycle(LUNG_DB)), plan.count):
        cut = [band_pass(sound, RATE, hz) if hz else sound for sound, hz in zip(sounds, plan.high_pass, strict=True)]
        heart, lung = (LEVEL * sound / rms(sound) for sound in cut)
        yield Pair(name, np.stack([heart, lung * 10 ** (lung_db / 20)]))


def in_split(listed: list[Entry], split: str, table: Path) -> list[Entry]:
    """The rows of a manifest whose `split` column says so."""
    splits = [{name.casefold(): cell for name, cell in entry.columns.items()}.get("split", "") for entry in listed]
    if split not in splits:
        raise LingoError(f"{table}: {unknown('split', split, set(filter(None, splits)))}")
    return [entry for entry, found in zip(listed, splits, strict=True) if found == split]


def _simulated(plan: Plan, seed: int) -> Iterator[tuple[str, Array, Array]]:
    rng = np.random.default_rng(seed)
    for number, heart, lung in zip(range(plan.count), cycle(HEARTS), cycle(LUNGS)):
        rates: dict[str, Any] = {"heart_rate": rng.uniform(55, 140), "breathing_rate": rng.uniform(12, 30)}
        chest = simulate(plan.seconds, **rates | heart | lung, seed=int(rng.integers(2**32)))
        yield f"simulation {number + 1}", chest.heart, chest.lung


def _recorded(hearts: Path, lungs: Path, plan: Plan, seed: int) -> Iterator[tuple[str, Array, Array]]:
    """Each folder is dealt like a pack of cards, so that no recording comes twice before all have come once."""

    def dealt(files: list[Path], rng: Generator) -> Iterator[Path]:
        while True:
            yield from (files[index] for index in rng.permutation(len(files)))

    packs = map(
        dealt,
        [_files(hearts, plan.split), _files(lungs, plan.split)],
        np.random.default_rng(seed).spawn(2),
        strict=True,
    )
    for heart_file, lung_file in zip(*packs, strict=True):
        heart, lung = _sound(heart_file), _sound(lung_file)
        length = min(len(heart), len(lung), round(plan.seconds * RATE))
        yield (
            f"{heart_file.name} + {lung_file.name}",
            _middle(heart, length, heart_file),
            _middle(lung, length, lung_file),
        )


def _files(folder: Path, split: str | None) -> list[Path]:
    if not folder.is_dir():
        raise LingoError(f"{folder} is not a folder; check the path")
    if split is None:
        return [entry.path for entry in entries([str(folder)])]
    folder = folder.resolve()
    index = next((place / "index.csv" for place in (folder, folder.parent) if (place / "index.csv").is_file()), None)
    if index is None:
        raise LingoError(f"split needs an index.csv with `file` and `split` columns in {folder} or its parent")
    inside = [entry for entry in read_manifest(index) if entry.path.is_relative_to(folder)]
    return [entry.path for entry in in_split(inside, split, index)]


def _sound(file: Path) -> Array:
    with naming(str(file)):
        return np.asarray(Recording.of(*load(file)).working(RATE)[0], np.float64)


def _middle(sound: Array, length: int, file: Path) -> Array:
    """The ends of a recording often hold handling noise."""
    middle = sound[(len(sound) - length) // 2 :][:length]
    if middle.std() < 1e-3:
        raise LingoError(f"{file}: its middle {length / RATE:g} s are silent; trim the file or leave it out")
    return np.asarray(middle - middle.mean())
