import numpy as np
import pytest

from lingo_agent import Recording, separate, simulate
from lingo_agent.dsp import centroid_hz, resample, si_sdr
from lingo_agent_plugins.solvers import lingo

RATE = 4000
SOLVERS = ["standard", "alpha", "pl", "lingo"]


def quality(chest, separation):
    return min(si_sdr(chest.heart, separation.heart), si_sdr(chest.lung, separation.lung))


def targets(heart, lung):
    return {"heart_hz": centroid_hz(heart, RATE), "lung_hz": centroid_hz(lung, RATE)}


def solve(recording, state=None, **parameters):
    return lingo.solve(recording, lingo.Parameters(**parameters), np.random.default_rng(0), state)


@pytest.mark.parametrize("solver", SOLVERS[:3])
def test_one_channel_is_grouped_by_periodicity(solver):
    chest = simulate(10)
    assert quality(chest, separate(chest.audio, RATE, solver)) > 8


@pytest.mark.parametrize("channels", [2, 3, 7])
def test_the_targets_steer_several_channels(channels):
    chest = simulate(8, channels=channels)
    right, swapped = targets(chest.heart, chest.lung), targets(chest.lung, chest.heart)
    found = separate(chest.audio, RATE, "lingo", **right)
    assert quality(chest, found) > 30
    np.testing.assert_allclose(found.heart + found.lung, chest.audio[:, 0], atol=2e-3)
    assert quality(chest, separate(chest.audio, RATE, "lingo")) < 3
    assert quality(chest, separate(chest.audio, RATE, "lingo", **swapped)) < -20


def test_the_targets_steer_one_channel():
    chest = simulate(8)
    for lung_hz in (120, 200):
        found = separate(chest.audio, RATE, "lingo", heart_hz=55, lung_hz=lung_hz, weight=10)
        assert centroid_hz(found.lung, RATE) == pytest.approx(lung_hz, rel=0.15)


@pytest.mark.parametrize("channels", [1, 2])
def test_lingo_without_its_penalty_is_pl(channels):
    audio = simulate(4, channels=channels).audio
    assert (separate(audio, RATE, "lingo", weight=0).heart == separate(audio, RATE, "pl").heart).all()


def test_heart_and_lung_settings_are_separate():
    audio = simulate(4).audio
    plain, changed = separate(audio, RATE, "pl"), separate(audio, RATE, "pl", lung_shift=10, lung_alpha=2)
    assert (plain.heart == changed.heart).all() and si_sdr(plain.lung, changed.lung) < 50


@pytest.mark.parametrize("channels", [1, 3])
def test_resuming_continues_the_factorisation(channels):
    recording = Recording.of(simulate(4, channels=channels).audio, RATE)
    first, whole = solve(recording, iterations=10, weight=0), solve(recording, iterations=20, weight=0)
    resumed = solve(recording, first.state, iterations=10, weight=0)
    assert si_sdr(whole.heart, resumed.heart) > 55 > si_sdr(whole.heart, first.heart)


@pytest.mark.parametrize(("channels", "least_db"), [(1, 8), (2, 30), (5, 30)])
@pytest.mark.parametrize("sounds", [{}, {"irregular": True, "lung_sound": "wheeze"}])
def test_the_first_suggestion_is_right(channels, least_db, sounds):
    chest = simulate(8, channels=channels, **sounds)
    recording = Recording.of(chest.audio, RATE)
    start = solve(recording)
    suggestion = lingo.suggest(recording, start, lingo.Parameters())[0]
    assert quality(chest, solve(recording, start.state, **suggestion.parameters)) > least_db


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("channels", [1, 2])
def test_level_polarity_and_rate_change_nothing(solver, channels):
    audio = simulate(4, channels=channels).audio
    heart = separate(audio, RATE, solver).heart
    np.testing.assert_allclose(separate(-1e-4 * audio, RATE, solver).heart * -1e4, heart, atol=0.01 * heart.std())
    faster = separate(resample(audio.T, RATE, 11025).T, 11025, solver).heart
    assert si_sdr(heart, resample(faster, 11025, RATE, len(heart))) > 25


@pytest.mark.parametrize("channels", [1, 2, 16])
@pytest.mark.parametrize("kind", ["click", "tone", "noise"])
def test_odd_recordings_give_finite_parts_and_valid_suggestions(kind, channels):
    phases = np.arange(1000)[:, None] * 0.4 + 0.19 * np.arange(channels)
    noise = np.random.default_rng(0).normal(size=phases.shape)
    audio = {
        "click": np.eye(1000, channels, -500) - np.eye(1000, channels, -501),
        "tone": np.sin(phases),
        "noise": noise,
    }[kind]
    recording = Recording.of(audio, 1000)
    low = {"heart_alpha": -2, "heart_scale": 0.1, "heart_shift": 10, "lung_alpha": 10, "lung_layers": 4, "rank": 2}
    for parameters in ({}, low, {"heart_alpha": 0, "lung_alpha": -2, "rank": 64, "weight": 100, "lung_hz": 1000}):
        found = solve(recording, iterations=15, **parameters)
        assert np.isfinite([found.heart, found.lung]).all()
    assert all(lingo.Parameters(**each.parameters) for each in lingo.suggest(recording, found, lingo.Parameters()))


@pytest.mark.parametrize(("channels", "least_db"), [(1, 8), (2, 30)])
def test_a_long_recording_is_separated_to_its_end(channels, least_db):
    chest = simulate(70, channels=channels)
    found = separate(chest.audio, RATE, "lingo", **targets(chest.heart, chest.lung))
    assert si_sdr(chest.heart[-5 * RATE :], found.heart[-5 * RATE :]) > least_db


@pytest.mark.parametrize("solver", SOLVERS)
def test_no_part_is_louder_than_the_recording(solver):
    chest = simulate(4, channels=2)
    audio = np.stack([chest.heart + 0.3 * chest.lung, chest.heart + 0.5 * chest.lung], axis=1)
    found = separate(audio, RATE, solver)
    assert max(found.heart.std(), found.lung.std()) <= 1.001 * audio[:, 0].std()
