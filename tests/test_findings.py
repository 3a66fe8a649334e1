"""Findings on sounds whose truth is known, and on sounds that must get none."""

import numpy as np
import pytest

from lingo_agent import Agent, check_tool, load, simulate
from lingo_agent.dsp import resample
from lingo_agent.registry import Registry
from lingo_agent.tools import Tool

AGENT = Agent(llm="none", rounds=0)
HEART = ["heart_rate", "heartbeats", "rhythm", "murmur", "murmur_timing", "extra_sounds"]
LUNG = ["breathing_rate", "wheeze", "crackles", "rhonchi"]
TIME = np.arange(40000) / 4000
CHEST = simulate(murmur="systolic", lung_sound="wheeze")


def findings(audio, rate=4000):
    return AGENT.run(audio, rate).findings


def values(audio, names, rate=4000):
    found = findings(audio, rate)
    return [found[name].value for name in names]


@pytest.mark.parametrize("bpm", [32, 50, 72, 120, 170, 215])
def test_rate_and_both_sounds_of_every_beat(bpm):
    case = simulate(20, heart_rate=bpm)
    found = findings(case.audio)
    assert found["heart_rate"].value == pytest.approx(bpm, rel=0.03)
    assert found["rhythm"].value == "regular"
    for column, label in enumerate(("S1", "S2")):
        heard = [(e.start_s + e.end_s) / 2 for e in found["heartbeats"].events if e.label == label]
        assert np.mean(np.abs(case.beats[:, column, None] - heard).min(axis=1) < 0.06) > 0.85


@pytest.mark.parametrize(
    ("chest", "expected"),
    [
        ({}, {"murmur": False, "wheeze": False, "crackles": False, "extra_sounds": "none", "quality": "good"}),
        ({"murmur": "systolic"}, {"murmur": True, "murmur_timing": "systolic"}),
        ({"murmur": "diastolic"}, {"murmur": True, "murmur_timing": "diastolic"}),
        ({"irregular": True}, {"rhythm": "irregular"}),
        ({"extra_sound": "S3"}, {"extra_sounds": "S3"}),
        ({"lung_sound": "wheeze"}, {"wheeze": True, "crackles": False, "murmur": False}),
        ({"lung_sound": "crackles"}, {"wheeze": False, "crackles": True}),
        ({"lung_sound": "rhonchi"}, {"rhonchi": True, "crackles": False}),
    ],
)
def test_what_was_simulated_is_found(chest, expected):
    found = findings(simulate(**chest).audio)
    assert {name: found[name].value for name in expected} == expected
    assert all(found[name].events for name, value in expected.items() if value is True)


def test_an_s4_is_never_denied_or_misnamed():
    heard = [findings(simulate(extra_sound="S4", seed=seed).audio)["extra_sounds"].value for seed in range(6)]
    assert set(heard) - {None} == {"S4"}


@pytest.mark.parametrize("per_minute", [10, 16, 30])
def test_breathing_rate(per_minute):
    found = findings(simulate(20, breathing_rate=per_minute).audio)
    assert found["breathing_rate"].value == pytest.approx(per_minute, rel=0.05)


@pytest.mark.parametrize(("organ", "others"), [("heart", LUNG), ("lung", HEART)])
def test_one_organ_gets_nothing_for_the_other(organ, others):
    found = findings(getattr(CHEST, organ))
    assert all(found[name].value is None and found[name].reason for name in others)
    assert found["murmur" if organ == "heart" else "wheeze"].value is True
    assert found["quality"].value == ("lung" if organ == "heart" else "heart") + "_not_audible"


@pytest.mark.parametrize(
    "audio",
    [
        np.random.default_rng(0).normal(size=40000),
        np.cumsum(np.random.default_rng(0).normal(size=40000)),
        np.sin(2 * np.pi * 50 * TIME),
        np.sign(np.sin(2 * np.pi * 60 * TIME)),
        np.sin(2 * np.pi * 440 * TIME),
        np.sin(2 * np.pi * 220 * 2 ** (TIME // 0.5 % 7 / 6) * TIME) * np.exp(-6 * (TIME % 0.5)),
    ],
    ids=["hiss", "rumble", "hum", "buzz", "tone", "melody"],
)
def test_other_sounds_get_no_finding(audio):
    assert values(audio, [*HEART, *LUNG, "quality"]) == [None] * 10 + ["no_chest_sounds"]


@pytest.mark.parametrize("step_s", [0.3, 0.5, 0.8])
def test_real_instruments_get_no_finding(data, step_s):
    notes = [resample(*load(file), 4000) for file in sorted((data / "notes").glob("*.flac"))]
    rng, heard = np.random.default_rng(0), []
    for count in (1, 2, 2, 4):
        audio, bar = np.zeros(14 * 4000), [notes[index][:8000] for index in rng.permutation(len(notes))[:count]]
        for beat in range(int(12 / step_s)):
            audio[int(beat * step_s * 4000) :][: len(bar[beat % count])] += bar[beat % count]
        heard += values(audio[: 12 * 4000], HEART + LUNG)
    assert set(heard) == {None}


HUM = np.sin(2 * np.pi * 50 * np.arange(len(CHEST.audio)) / 4000)
LIMIT = np.quantile(np.abs(CHEST.audio), 0.99)


@pytest.mark.parametrize(
    ("audio", "rate", "quality"),
    [
        (CHEST.audio + 0.1 * HUM, 4000, "hum"),
        (np.clip(CHEST.audio, -LIMIT, LIMIT), 4000, "clipping"),
        (CHEST.audio * 1e-6 + 1e-6, 4000, "good"),
        (np.r_[np.zeros(9000), CHEST.audio[:30000], np.zeros(12000), CHEST.audio[30000:]], 4000, "good"),
        (resample(CHEST.audio, 4000, 2000), 2000, "good"),
        (resample(CHEST.audio, 4000, 192000), 192000, "good"),
    ],
    ids=["hum", "clipping", "offset", "zeros", "2 kHz", "192 kHz"],
)
def test_ordinary_faults_change_no_finding(audio, rate, quality):
    bpm, *rest = values(audio, ["heart_rate", "murmur", "wheeze", "crackles", "quality"], rate)
    assert (bpm, rest) == (pytest.approx(72, abs=1.5), [True, True, False, quality])


def test_a_short_recording_withholds_what_needs_time():
    assert values(CHEST.audio[:10000], ["murmur", "wheeze", "rhythm", "quality"]) == [None, None, None, "too_short"]


@pytest.mark.parametrize(("bpm", "breaths", "seed"), [(72, 44, 4), (49, 35, 19), (65, 34, 24), (49, 28, 148)])
def test_quick_breaths_do_not_pass_for_a_murmur(bpm, breaths, seed):
    chest = simulate(heart_rate=bpm, breathing_rate=breaths, lung_db=3, seed=seed)
    assert values(chest.audio, ["murmur"]) != [True]


def test_accuracy_is_shown_only_for_the_solver_that_it_was_measured_with():
    assert findings(CHEST.audio)["murmur"].accuracy
    other = AGENT.using(solver="standard").run(CHEST.audio, 4000).findings["murmur"]
    assert (other.accuracy, bool(other.measured_on)) == (None, True)


@pytest.mark.parametrize("tool", Registry().active(Tool), ids=lambda tool: tool.name)
def test_every_built_in_tool_passes_the_checks_for_plugins(tool):
    assert check_tool(tool) is None
