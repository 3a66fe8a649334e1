import contextlib
import re
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
import soundfile

from lingo_agent import LingoError, TransformName, decompose, separate, simulate
from lingo_agent.cli import main

RATE = 8000
TRANSFORMS = get_args(TransformName)


def tones(rate=RATE, seconds=2):
    """A low and a high tone that come and go at different paces."""
    time = np.arange(round(seconds * rate)) / rate
    swells = np.sin(np.pi * np.outer((1, 1.5), time)) ** 4
    return 0.3 * swells * np.sin(2 * np.pi * np.outer((130, 410), time))


def worst_snr_db(truths, estimates):
    """Of each truth against the estimate that fits it best."""
    errors = [min(np.sum((truth - estimate) ** 2) for estimate in estimates) / np.sum(truth**2) for truth in truths]
    return -10 * np.log10(max(errors))


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize(("rate", "level"), [(1000, 1e-9), (11025, 1), (96000, 3e4)])
def test_tones_part_at_any_rate_and_level(transform, rate, level):
    truths = level * tones(rate)
    result = decompose(truths.sum(axis=0), rate, 2, transform)
    np.testing.assert_allclose(result.sources.sum(axis=0), truths.sum(axis=0), atol=1e-5 * level)
    assert worst_snr_db(truths[:1], result.sources[:1]) > 20
    assert result.profiles()[0].at[result.profiles()[0].energy.argmax(axis=0)] == pytest.approx((130, 410), rel=0.05)


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("kind", ["click", "noise", "offset"])
def test_odd_sounds_sum_to_the_input(transform, kind):
    noise = np.random.default_rng(0).normal(size=RATE // 10 + 1)
    audio = {"click": np.arange(RATE) == 4000, "noise": noise, "offset": 5 + noise / 100}[kind].astype(float)
    np.testing.assert_allclose(decompose(audio, RATE, 3, transform).sources.sum(axis=0), audio, atol=1e-5)


def test_reassignment_finds_a_tone_and_a_click_between_grid_lines():
    hz = decompose(np.sin(2 * np.pi * 123.45 * np.arange(2 * RATE) / RATE), RATE, 1, "sinusoidal").points
    assert np.median(hz.hz[hz.energy > 0.9]) == pytest.approx(123.45, abs=0.01)
    click = decompose(1.0 * (np.arange(RATE) == 3333), RATE, 1, onsets=False).points
    assert np.median(click.seconds[click.energy > 0.3]) == pytest.approx(3333 / RATE, abs=1e-4)


def test_the_cycles_of_a_very_low_note_are_not_onsets():
    time = np.arange(3 * RATE) / RATE
    pulses = sum(np.cos(2 * np.pi * 22 * n * time) / np.sqrt(n) for n in range(1, 30)) * np.exp(-2 * (time % 1))
    _, seconds, energy, note = decompose(pulses, RATE, 1).points
    assert [len(set(note[(abs(seconds - middle) < 0.4) & (energy > 0.05)])) for middle in (0.5, 1.5, 2.5)] == [1, 1, 1]


def test_channels_in_opposite_phase_do_not_cancel():
    truths = tones()[..., None] * (1, -1)
    assert worst_snr_db(truths, decompose(truths.sum(axis=0), RATE).sources) > 20


def test_components_keep_their_meaning_through_a_long_sound():
    truths = tones(2000, 90)
    assert worst_snr_db(truths, decompose(truths.sum(axis=0), 2000, onsets=False).sources) > 20


def test_the_same_seed_gives_the_same_answer_and_the_input_is_untouched():
    audio = tones().sum(axis=0).astype(np.float32)
    audio.flags.writeable = False
    np.testing.assert_array_equal(*(decompose(audio, RATE, 3, seed=4).sources for _ in range(2)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"audio": np.full(RATE, 0.1)}, "silent"),
        ({"audio": np.full(RATE, np.nan)}, "NaN"),
        ({"audio": np.arange(10)}, "at least"),
        ({"audio": np.ones((2, RATE))}, "transpose"),
        ({"audio": np.broadcast_to(1.0, 10**7), "components": 100}, "past the limit"),
        ({"components": 0}, "components=0"),
        ({"transform": "fourier"}, "'reassigned'"),
        ({"sigma_herz": 1}, "did you mean sigma_hz"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(LingoError, match=message):
        decompose(**{"audio": tones()[0], "rate": RATE} | change)


def test_the_examples_in_the_docs_find_what_they_claim(tmp_path):
    page, names = Path(__file__).parents[1] / "docs" / "irregular.md", {}
    with contextlib.chdir(tmp_path):
        exec("".join(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)), names)
    assert sorted(names["shares"].argmax(axis=1).reshape(2, -1).mean(axis=1)) == [0, 1]
    assert worst_snr_db([names["low"], names["high"]], names["two_notes"].sources) > 20
    assert worst_snr_db(names["tracks"].values(), names["melody"].sources) > 7


def command(file, folder, components):
    return main(["decompose", str(file), "--components", str(components), "--out", str(folder)])


@pytest.fixture
def stereo(tmp_path):
    soundfile.write(tmp_path / "tones.flac", tones().T @ [[1, 0.3], [0.2, 1]], RATE)
    return tmp_path / "tones.flac"


def test_the_command_writes_one_set_of_files(stereo, tmp_path):
    out = tmp_path / "parts"
    assert command(stereo, out, 3) == command(stereo, out, 2) == 0
    parts, rates = zip(*map(soundfile.read, out.glob("*.wav")), strict=True)
    assert rates == (RATE, RATE)
    np.testing.assert_allclose(sum(parts), soundfile.read(stereo)[0], atol=1e-5)
    table = np.genfromtxt(out / "points.csv", delimiter=",", names=True)
    strong = table[table["energy"] > 0.3]
    np.testing.assert_array_equal(strong["component"], 1 + (strong["frequency_hz"] > 250))
    assert (out / "points.png").read_bytes().startswith(b"\x89PNG")


def test_the_command_never_replaces_or_removes_its_input(stereo, tmp_path, capsys):
    assert command(stereo, tmp_path, 3) == 0
    part = tmp_path / "component-3.wav"
    before = part.read_bytes()
    assert command(part, tmp_path, 3) == 1
    assert "is an input" in capsys.readouterr().err
    assert command(part, tmp_path, 2) == 0
    assert part.read_bytes() == before


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_the_solver_says_which_part_is_the_heart(transform):
    chest = simulate(10)
    separation = separate(chest.audio, chest.rate, solver="irregular", transform=transform)
    assert worst_snr_db([chest.heart], [separation.heart]) > 6
