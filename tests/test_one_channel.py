"""The `guided` and `dictionary` solvers."""

import subprocess
import sys

import numpy as np
import pytest
import soundfile
from everyday import in_an_empty_folder, run, without_workers  # noqa: F401

from lingo_agent import LingoError, load, separate, simulate
from lingo_agent.cli import main
from lingo_agent.dsp import band_pass, resample, rms, si_sdr

CHEST = simulate(8, murmur="systolic", lung_sound="wheeze", seed=3)


@pytest.mark.parametrize(
    "chest",
    [
        {"murmur": "systolic", "lung_sound": "wheeze"},
        {"irregular": True, "lung_sound": "crackles"},
        {"heart_rate": 190, "lung_sound": "rhonchi", "lung_db": 5},
        {"heart_rate": 35, "murmur": "systolic", "lung_db": -5},
    ],
)
def test_guided_names_the_heart(chest):
    case = simulate(8, **chest)
    found = separate(case.audio, 4000)
    assert min(si_sdr(case.heart, found.heart), si_sdr(case.lung, found.lung)) > 6


def test_a_long_diastolic_murmur_leaks_into_the_lung_but_causes_no_swap():
    case = simulate(8, heart_rate=35, murmur="diastolic", lung_db=-5)
    found = separate(case.audio, 4000)
    assert si_sdr(case.heart, found.heart) > 8
    assert si_sdr(case.lung, found.lung) > max(2, si_sdr(case.heart, found.lung) + 6)


@pytest.mark.parametrize(("organ", "other"), [("heart", "lung"), ("lung", "heart")])
def test_one_organ_alone_leaves_the_other_output_quiet(organ, other):
    found = separate(getattr(CHEST, organ), 4000)
    assert si_sdr(getattr(CHEST, organ), getattr(found, organ)) > 20
    assert rms(getattr(found, other)) < 0.1 * rms(getattr(CHEST, organ))


def test_a_real_murmur_stays_with_the_heart(data):
    rows = [line.split(",") for line in (data / "circor" / "index.csv").read_text().splitlines()]
    kept = []
    for file, *_ in [row for row in rows if row[2:4] == ["val", "Present"]][:12]:
        audio, rate = load(data / "circor" / file)
        murmur_band = band_pass(np.stack([separate(audio, rate).heart, audio]), rate, 150, 400)
        kept.append(rms(murmur_band[0]) / rms(murmur_band[1]))
    assert np.median(kept) > 0.9


@pytest.mark.parametrize("solver", ["guided", "dictionary"])
def test_level_polarity_and_rate_do_not_matter(solver):
    heart = separate(CHEST.audio, 4000, solver).heart
    np.testing.assert_allclose(separate(-1e-5 * CHEST.audio, 4000, solver).heart / -1e-5, heart, atol=1e-2 * rms(heart))
    at_44k = separate(resample(CHEST.audio, 4000, 44100), 44100, solver).heart
    assert si_sdr(heart, resample(at_44k, 44100, 4000)) > 30


def test_sound_above_the_band_goes_to_the_lung():
    audio = resample(CHEST.audio, 4000, 16000)
    whistle = 0.02 * np.sin(2 * np.pi * 3000 * np.arange(len(audio)) / 16000)
    found = separate(audio + whistle, 16000)
    np.testing.assert_allclose(found.heart + found.lung, audio + whistle, atol=1e-4)
    assert found.lung @ whistle / (whistle @ whistle) == pytest.approx(1, abs=0.01)


def test_pieces_leave_no_seam_or_swap():
    case = simulate(100, lung_sound="wheeze")
    error = (separate(case.audio, 4000).heart - case.heart).reshape(-1, 4000)
    assert max(map(rms, error)) < 0.3 * rms(case.heart)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_an_hour_takes_under_a_gigabyte_and_no_torch():
    script = """
import re, sys, numpy as np, lingo_agent
audio = np.tile(lingo_agent.simulate(60).audio, 60)
assert len(lingo_agent.separate(audio, 4000, passes=1).heart) == 3600 * 4000 and "torch" not in sys.modules
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""
    assert int(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout) < 10**6


def test_fitted_dictionaries_beat_the_built_in_ones_on_an_odd_device(tmp_path, capsys):
    def odd(seed):  # here the heart is the higher sound
        case = simulate(6, seed=seed)
        return resample(np.tile(case.heart, 8), 32000, 4000)[:20000], resample(case.lung, 4000, 12000)[:20000]

    for folder, sounds in zip(("hearts", "lungs"), zip(*map(odd, range(3)), strict=True), strict=True):
        (tmp_path / folder).mkdir()
        for number, sound in enumerate(sounds):
            soundfile.write(f"{folder}/{number}.wav", sound, 4000)
    command = ["fit", "dictionary", "--hearts", "hearts", "--lungs", "lungs", "--out", "mine.npz"]
    assert main(command) == 0
    heart, lung = odd(9)
    own, built_in = (separate(heart + lung, 4000, "dictionary", file=file).heart for file in ("mine.npz", None))
    assert si_sdr(heart, own) > max(10, si_sdr(heart, built_in))
    assert main(command) == 1

    batch = ["hearts/0.wav", "--solver", "dictionary", "--set", "file=mine.npz"]
    assert run(*batch) == 0
    (tmp_path / "mine.npz").unlink()
    assert main([*command, "--seed", "1"]) == run(*batch) == 0
    assert "already done" not in capsys.readouterr().err


def test_a_file_that_is_no_dictionary_is_named(tmp_path):
    (tmp_path / "notes.npz").write_text("text")
    with pytest.raises(LingoError, match=r"notes\.npz is no dictionary"):
        separate(CHEST.audio, 4000, "dictionary", file="notes.npz")
