"""Seeded mixtures whose heart and lung are known."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy import fft
from tqdm import tqdm

from lingo_agent.bench.plan import Plan, Suite
from lingo_agent.bench.sources import pairs
from lingo_agent.dsp import Array, rms, si_sdr
from lingo_agent.recording import Separation
from lingo_agent.simulator import RATE

MOST_CHANNELS = 7
# To (channels, samples), and both sources in channel one.
type Mixer = Callable[[Array, Generator], tuple[Array, Array]]


@dataclass(frozen=True, eq=False)
class Case:
    number: int
    name: str
    audio: Array  # (samples, channels) at RATE
    truth: Separation

    def scores(self, found: Separation, measure: Callable[[Array, Array], float] = si_sdr) -> tuple[float, float]:
        """Of heart and of lung, in dB."""
        return measure(self.truth.heart, found.heart), measure(self.truth.lung, found.lung)


def cases(plan: Plan, mixer: Mixer, seed: int, title: str) -> Iterator[Case]:
    """One at a time, so that memory does not grow with their number, under a progress bar."""
    for number, pair in enumerate(tqdm(pairs(plan, seed), title, plan.count, leave=False, disable=None)):
        audio, heard = mixer(pair.sounds, np.random.default_rng([seed, number]))
        yield Case(number, pair.name, audio.T, Separation(heard[0], heard[1], RATE))


def one(sounds: Array, rng: Generator) -> tuple[Array, Array]:
    return sounds.sum(axis=0, keepdims=True), sounds


def gains(sounds: Array, rng: Generator, channels: int, noise_db: float = -np.inf) -> tuple[Array, Array]:
    """The paper's model. More channels add to the same first ones, of which two already differ enough."""
    while np.linalg.cond((matrix := rng.uniform(0.2, 1, (MOST_CHANNELS, 2)))[:2]) > 10:
        pass
    return _noisy(matrix @ sounds, noise_db, rng)[:channels], matrix[0, :, None] * sounds


def array(sounds: Array, rng: Generator) -> tuple[Array, Array]:
    """Two to seven microphones. Each path has its own gain, delay and roll-off."""
    paths, hz = (int(rng.integers(2, MOST_CHANNELS + 1)), 2, 1), fft.rfftfreq(sounds.shape[1], 1 / RATE)
    delay = np.exp(-2j * np.pi * hz * rng.uniform(0, 0.005, paths))
    response = rng.uniform(0.3, 1, paths) * delay / (1 + 1j * hz / rng.uniform(200, 1500, paths))
    heard = fft.irfft(response * fft.rfft(sounds), sounds.shape[1])
    return _noisy(heard.sum(axis=1), -30, rng), heard[0]


def _noisy(audio: Array, noise_db: float, rng: Generator) -> Array:
    return np.asarray(audio + rng.normal(0, rms(audio) * 10 ** (noise_db / 20), audio.shape))


MIXERS: dict[Suite, Mixer] = {"one": one, "pair": partial(gains, channels=2), "array": array}
