import numpy as np
import pytest
from scipy import signal

from lingo_agent import LingoError, Recording, Separation, simulate
from lingo_agent.dsp import centroid_hz, fundamental_hz, heart_likeness, period, si_sdr, snr, welch
from lingo_agent_plugins.evaluators import bss_eval
from lingo_agent_plugins.evaluators import snr as snr_evaluator

RATE = 4000
TIME = np.arange(4 * RATE) / RATE


def tone(hz):
    return np.sin(2 * np.pi * hz * TIME)


def test_welch_agrees_with_scipy():
    noise = np.random.default_rng(0).normal(size=(2, 200_000))
    for ours, theirs in zip(welch(noise, RATE), signal.welch(noise, RATE, nperseg=1024, detrend=False), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-5)


def test_fundamental_is_the_peak_and_centroid_the_mean_inside_the_band():
    sound = 2 * tone(125) + tone(500) + 5 * tone(1500)
    assert fundamental_hz(sound, RATE) == 125
    assert centroid_hz(sound, RATE) == pytest.approx((4 * 125 + 500) / 5, abs=0.1)


def test_silence_has_no_frequency_period_or_pulse():
    silence = np.zeros(RATE, np.float32)
    assert fundamental_hz(silence, RATE) == centroid_hz(silence, RATE) == heart_likeness(silence, RATE) == 0
    assert period(silence, RATE, 0.3, 2) == (0, 0)


@pytest.mark.parametrize("bpm", [35, 72, 120, 190])
def test_period_is_the_beat_not_a_part_or_a_multiple(bpm):
    seconds, strength = period(simulate(heart_rate=bpm).heart, RATE, 60 / 220, 2)
    assert seconds == pytest.approx(60 / bpm, rel=0.03) and strength > 0.4


def test_period_of_breathing():
    assert period(simulate(20, breathing_rate=15).lung, RATE, 2, 8)[0] == pytest.approx(4, rel=0.03)


@pytest.mark.parametrize("heart", [{}, {"irregular": True}, {"murmur": "systolic"}, {"heart_rate": 200}])
@pytest.mark.parametrize("lung", [None, "wheeze", "crackles"])
def test_a_heart_is_more_heart_like_than_a_lung(heart, lung):
    chest = simulate(**heart, lung_sound=lung)
    assert heart_likeness(chest.heart, RATE) > heart_likeness(chest.lung, RATE)


def test_snr_counts_level_and_si_sdr_does_not():
    estimate = tone(100) + 0.1 * tone(300)
    assert snr(tone(100), estimate) == pytest.approx(20)
    assert si_sdr(tone(100), -3 * estimate) == pytest.approx(20)
    assert snr(tone(100), 0.5 * tone(100)) == pytest.approx(6.02, abs=0.01)
    assert (si_sdr(tone(100), tone(100)), si_sdr(tone(100), 0 * TIME)) == (60, -60)


def scores(evaluator, heart, lung, truth):
    recording = Recording.of(truth[0] + truth[1], RATE)
    return evaluator.evaluate(recording, Separation(heart, lung, RATE), None, Separation(*truth, RATE))


def test_evaluators_measure_a_known_leak_and_punish_swaps_and_silence():
    truth = heart, lung = np.random.default_rng(0).normal(size=(2, 8 * RATE))
    for evaluator, name in [(bss_eval, "heart_sir_db"), (bss_eval, "heart_sdr_db"), (snr_evaluator, "heart_snr_db")]:
        assert scores(evaluator, heart + 0.1 * lung, lung, truth)[name] == pytest.approx(20, abs=0.3)
        assert scores(evaluator, lung, heart, truth)[name] < -2.9
    silent = scores(bss_eval, 0 * heart, lung, truth)
    assert (silent["heart_sdr_db"], silent["lung_sdr_db"]) == (-60, 60)


def test_bss_eval_names_a_silent_reference():
    with pytest.raises(LingoError, match="silent"):
        scores(bss_eval, tone(50), tone(90), (tone(50), 0 * TIME))
