"""Random pairs of a heart and a lung, for training the separator and the blind score."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from lingo_agent.dsp import Array, band_pass, rms
from lingo_agent.simulator import RATE
from training import augment, corpus
from training.corpus import Clip

HELD_OUT_FOLDS = 12  # the separator never sees one fold of train, so that choices can be made on it


@dataclass(frozen=True)
class Sources:
    """Clips by origin: `patients`, `slowed` (hearts only), `manikin` and `simulator`."""

    hearts: dict[str, list[Clip]]
    lungs: dict[str, list[Clip]]

    @classmethod
    def read(cls, data: Path, rng: Generator, *, held_out: bool) -> Sources:
        def chosen(clips: list[Clip]) -> list[Clip]:
            return [clip for clip in clips if (clip.fold(HELD_OUT_FOLDS) == 0) == held_out]

        children = chosen([clip for clip in corpus.circor(data) if clip.labels["murmur"] != "Unknown"])
        hearts = {"patients": children, "slowed": [augment.slowed(clip, rng) for clip in children]}
        lungs = {"patients": chosen(corpus.sprsound(data))}
        hearts["manikin"], lungs["manikin"] = (chosen(corpus.manikin(data, kind)) for kind in ("heart", "lung"))
        hearts["simulator"], lungs["simulator"] = corpus.simulated(140, rng)
        return cls(hearts, lungs)

    def pair(self, origins: tuple[str, str], samples: int, depth_db: float, spread: float, rng: Generator) -> Array:
        """(2, samples): a heart and a lung at unit level, each at a speed within `spread` of its own."""
        pools = self.hearts[origins[0]], self.lungs[origins[1]]
        clips = [pool[rng.integers(len(pool))] for pool in pools]
        speeds = np.exp(rng.uniform(-spread, spread, 2))
        return np.stack([augment.excerpt(c, samples, s, depth_db, rng)[0] for c, s in zip(clips, speeds, strict=True)])

    def draw(self, samples: int, rng: Generator) -> Array:
        """(2, samples): a heart and a lung whose sum is at unit level, with every augmentation but noise."""
        origins, chances = zip(*_ORIGINS.items(), strict=True)
        origin = origins[rng.choice(len(origins), p=chances)]
        gentle = origin == ("manikin", "manikin")
        depth_db = int(rng.choice((3, 6, 9) if gentle else (0, 0, 4, 8, 13)))
        sources = self.pair(origin, samples, depth_db, rng.choice((0.03, 0.15) if gentle else (0.08, 0.22)), rng)
        if gentle and rng.random() < 0.85:
            sources = self._other_rumble(sources, rng)
        sources[1] *= 10 ** (rng.normal(0, 5 if rng.random() < 0.85 else 14) / 20)
        if rng.random() < 0.08:
            sources[rng.integers(2)] = 0
        if rng.random() < 0.12:
            sources = augment.device(sources, rng)
        return sources / (rms(sources.sum(axis=0)) + 1e-9)

    def _other_rumble(self, sources: Array, rng: Generator) -> Array:
        """The manikin's lungs hold only rumble and knocks in the lows. Dealt anew, these cannot be learned by heart."""
        donors = np.stack([self.pair(("manikin", "manikin"), sources.shape[1], 8, 0.35, rng)[1] for _ in range(2)])
        own, for_lung, for_heart = band_pass(np.r_[sources[1:], donors[:, :: rng.choice((-1, 1))]], RATE, 0, 125, 8)
        mixed = np.stack([sources[0] + for_heart * rng.choice((0, 0.6, 1, 1.8)), sources[1] - own + for_lung])
        return np.asarray(mixed / mixed.std(axis=1, keepdims=True), np.float32)


_ORIGINS = {
    ("patients", "patients"): 0.63,
    ("slowed", "patients"): 0.09,
    ("manikin", "manikin"): 0.16,
    ("manikin", "patients"): 0.025,
    ("patients", "manikin"): 0.025,
    ("simulator", "simulator"): 0.04,
    ("simulator", "patients"): 0.015,
    ("slowed", "simulator"): 0.015,
}
