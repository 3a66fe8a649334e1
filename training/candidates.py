"""Separations of known quality, from awful to perfect, for training the blind score."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from lingo_agent import Recording, Settings, Solver
from lingo_agent.bench.mixtures import MIXERS
from lingo_agent.dsp import Array, band_pass, istft, power, rms, si_sdr, stft
from lingo_agent.simulator import RATE
from lingo_agent.space import axes
from lingo_agent.toolbox import Toolbox
from lingo_agent_plugins.shared.signs import Expectation
from training.mixtures import Sources

SAMPLES = 8 * RATE
ORIGINS = ["patients"] * 5 + ["manikin"] * 4 + ["simulator"]


def scored(sources: Sources, number: int, rng: Generator) -> tuple[Array, Array]:
    """One mixture's candidates: their signs (candidates, signs) and their mean SI-SDR (candidates,)."""
    origin = ORIGINS[rng.integers(len(ORIGINS))]
    sounds = sources.pair((origin, origin), SAMPLES, int(rng.choice((0, 0, 12))), 0.1, rng)
    sounds[1] *= 10 ** (rng.uniform(-8, 8) / 20)
    audio, truth = list(MIXERS.values())[(0, 0, 0, 1, 2)[number % 5]](sounds, rng)
    recording = Recording.of(audio.T / rms(audio[0]), RATE)
    truth = truth / rms(audio[0])
    solved = list(_solved(recording, rng))
    candidates = [parts.astype(np.float32) for parts in (*solved, *_made_up(truth, solved[0], rng))]
    expectation = Expectation.of(recording, recording.working(RATE)[0])
    scores = [np.mean([si_sdr(*pair) for pair in zip(truth, parts, strict=True)]) for parts in candidates]
    return np.stack([expectation.signs(parts) for parts in candidates]), np.array(scores, np.float32)


def _solved(recording: Recording, rng: Generator) -> Iterator[Array]:
    """What the loop meets with the best solver, then with another. Also two more solvers at their defaults."""
    toolbox = Toolbox(Settings.of())
    best = toolbox.suited(recording, [])[0]
    able = [solver for solver in toolbox.solvers if solver is not best and solver.suits(recording) > 0]
    tunable = [solver for solver in able if solver.suggest]

    def parts(solver: Solver, values: dict[str, object]) -> Array:
        found = toolbox.solve(solver, recording, toolbox.parameters(solver, values))
        return np.stack([found.heart, found.lung])

    for solver, suggested, drawn in ((best, 3, 3), (tunable[rng.integers(len(tunable))], 1, 1)):
        defaults = toolbox.parameters(solver)
        first = toolbox.solve(solver, recording, defaults)
        yield np.stack([first.heart, first.lung])
        for suggestion in solver.suggest(recording, first, defaults)[:suggested] if solver.suggest else ():
            yield parts(solver, dict(suggestion.parameters))
        for reach in (1, 0.15, 0.3)[:drawn]:
            yield parts(
                solver, {axis.name: axis.near(getattr(defaults, axis.name), reach, rng) for axis in axes(solver)}
            )
    for index in rng.permutation(len(able))[:2]:
        yield parts(able[index], {})


def _made_up(truth: Array, solved: Array, rng: Generator) -> Iterator[Array]:
    """Better than any solver, as a plugin may be; and the ways to cheat."""
    mixture = truth.sum(axis=0)
    yield truth + 10 ** rng.uniform(-2, 0) * (solved - truth)
    yield (np.eye(2) + (1 - np.eye(2)) * rng.choice((-1, 1), (2, 2)) * 10 ** rng.uniform(-3, 0, (2, 2))) @ truth
    energy = power(stft(truth)) + 1e-9
    ideal = istft(stft(mixture) * (energy / energy.sum(axis=0)).astype(np.float32), len(mixture))
    low = band_pass(mixture, RATE, 0, 50 * 2 ** rng.uniform(0, 3))
    yield ideal if rng.random() < 0.5 else np.stack([low, mixture - low])
    one = np.eye(2)[rng.integers(2), :, None]
    hiss = solved + one * rng.normal(0, 10 ** rng.uniform(-1.5, 0.5), solved.shape)
    cheats = [solved[::-1], truth[::-1], one * mixture, one * solved, 0 * solved, hiss, np.stack([mixture, mixture])]
    yield from (cheats[index] * rng.choice((1, 1, 0.5, 2)) for index in rng.permutation(len(cheats))[:2])
