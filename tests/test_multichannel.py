import numpy as np
import pytest
from scipy import signal

import lingo_agent
from lingo_agent import LingoError, Recording, separate, simulate
from lingo_agent.dsp import band_pass, resample, rms, si_sdr
from lingo_agent_plugins.shared.prior import estimate_heart
from lingo_agent_plugins.solvers import demix, multichannel

RATE = 4000
MODULES = {"demix": demix, "multichannel": multichannel}
either = pytest.mark.parametrize("solver", MODULES)
GAINS = np.array([[1, 0.7], [0.4, 1]])


def organs(seconds=6, **options):
    simulation = simulate(seconds, **options)
    return np.stack([simulation.heart, simulation.lung])


def noisy(audio, db, seed=0):
    return audio + np.random.default_rng(seed).normal(0, rms(audio) * 10 ** (db / 20), audio.shape)


def by_gains(sources):
    """The audio, and both sources as the first channel hears them."""
    return (GAINS @ sources).T, GAINS[0, :, None] * sources


def by_paths(sources, microphones, echo_ms=2, seed=0):
    """As `by_gains`, through random delays and echoes, with sensor noise."""
    rng, taps = np.random.default_rng(seed), 4 * echo_ms
    responses = np.zeros((microphones, len(sources), 20 + taps))
    for response in responses.reshape(-1, 20 + taps):
        delay, echoes = rng.integers(20), rng.normal(size=taps) * np.exp(-5 * np.arange(taps) / taps)
        response[delay : delay + taps] = 0.3 * echoes / np.linalg.norm(echoes)
        response[delay] += 1
        response *= rng.uniform(0.3, 1)
    images = signal.fftconvolve(responses, sources[None], axes=-1)[..., : sources.shape[1]]
    return noisy(images.sum(axis=1), -30).T, images[0]


def mixed_for(solver, sources):
    return by_gains(sources) if solver == "demix" else by_paths(sources, 3)


def quality(separation, truth):
    return (si_sdr(truth[0], separation.heart) + si_sdr(truth[1], separation.lung)) / 2


def one_channel_quality(audio, truth):
    return quality(
        lingo_agent.Separation(heart := estimate_heart(np.float32(audio[:, 0])), audio[:, 0] - heart, RATE), truth
    )


@pytest.mark.parametrize(
    "condition",
    [
        {},
        {"murmur": "systolic", "lung_sound": "wheeze"},
        {"irregular": True, "heart_rate": 140, "lung_sound": "crackles"},
        {"murmur": "diastolic", "lung_sound": "rhonchi", "lung_db": 6},
    ],
)
@pytest.mark.parametrize(("solver", "least_db"), [("demix", 45), ("multichannel", 15)])
def test_the_heart_is_named_and_separated(solver, least_db, condition):
    audio, truth = mixed_for(solver, organs(**condition))
    assert quality(separate(audio, RATE, solver), truth) > least_db


@pytest.mark.parametrize(("noise_db", "least_db"), [(-60, 40), (-40, 28), (-20, 14)])
def test_demixing_degrades_gently_with_noise(noise_db, least_db):
    audio, truth = by_gains(organs())
    assert quality(separate(noisy(audio, noise_db), RATE, "demix"), truth) > least_db


def test_demixing_takes_quiet_16_bit_audio_of_four_channels():
    simulation = simulate(6, channels=4)
    audio = np.round(simulation.audio * 3000).astype(np.int16)
    assert quality(separate(audio, RATE, "demix"), [simulation.heart, simulation.lung]) > 38


def test_more_microphones_give_more():
    gains_db = []
    for seed in range(3):
        audio, truth = by_paths(organs(murmur="systolic", lung_sound="crackles", seed=seed), 7, seed=seed)
        two, seven = (quality(separate(audio[:, :count], RATE, "multichannel"), truth) for count in (2, 7))
        gains_db.append(seven - two)
    assert np.mean(gains_db) > 2


def test_echoes_longer_than_the_filters_still_beat_one_channel():
    audio, truth = by_paths(organs(murmur="systolic", lung_sound="rhonchi"), 4, echo_ms=40)
    assert quality(separate(audio, RATE, "multichannel"), truth) > one_channel_quality(audio, truth) + 2


def test_auto_picks_on_merit():
    sources = organs()
    room = np.stack([sources.sum(axis=0), np.random.default_rng(0).normal(0, 0.03, sources.shape[1])], axis=1)
    merits = [
        [module.suits(Recording.of(audio, RATE)) for module in (demix, multichannel)]
        for audio in (by_gains(sources)[0], by_paths(sources, 2)[0], room, room[:, 0])
    ]
    assert merits == [[1, 0.2], [0.1, 0.9], [0, 0.2], [0, 0]]


@either
@pytest.mark.parametrize("second", ["room", "ecg", "noisy copy", "clipped copy"])
def test_a_useless_channel_costs_nothing(solver, second):
    truth = organs(murmur="systolic")
    first = truth.sum(axis=0)
    other = {
        "room": band_pass(np.random.default_rng(0).normal(0, 0.1, len(first)), RATE, 30, 500, 1),
        "ecg": noisy(band_pass(np.abs(10 * truth[0]) ** 3, RATE, 1, 40), -40),
        "noisy copy": noisy(first, -15),
        "clipped copy": np.clip(first, -0.06, 0.06),
    }[second]
    audio = np.stack([first, other], axis=1)
    assert quality(separate(audio, RATE, solver), truth) > one_channel_quality(audio, truth) - 1


@either
def test_a_room_microphone_does_not_pass_for_the_lung(solver):
    truth = organs(lung_db=-4)
    room = band_pass(np.random.default_rng(0).normal(0, 0.05, truth.shape[1]), RATE, 30, 500, 1)
    room *= 1 + np.sin(np.arange(len(room)) / 900)
    audio = np.stack([truth.sum(axis=0) + 0.3 * room, room], axis=1)
    assert quality(separate(audio, RATE, solver), truth) > one_channel_quality(audio, truth) - 1


@either
def test_a_murmur_from_its_own_direction_stays_with_the_heart(solver):
    whole, thumps = (simulate(6, murmur=murmur).heart for murmur in ("systolic", None))
    thumps *= whole @ thumps / (thumps @ thumps)
    separation = separate(mixed_for(solver, np.stack([thumps, whole - thumps]))[0], RATE, solver)
    assert rms(separation.lung) < 0.1 * rms(separation.heart)


def test_a_second_lung_source_stays_out_of_the_heart():
    sources = np.concatenate([organs(), simulate(6, lung_sound="wheeze", seed=1).lung[None]])
    audio, (heart, *lungs) = by_paths(sources, 4)
    assert quality(separate(audio, RATE, "multichannel"), [heart, sum(lungs)]) > 12


@either
def test_no_heart_is_invented_between_two_lungs(solver):
    lungs = np.stack([simulate(6, lung_sound="wheeze").lung, simulate(6, seed=1).lung])
    separation = separate(mixed_for(solver, lungs)[0], RATE, solver)
    assert rms(separation.heart) < 0.05 * rms(separation.lung)


@either
def test_without_denoising_the_outputs_add_up_to_the_first_channel(solver):
    audio = noisy(mixed_for(solver, organs(3))[0], -30)
    separation = separate(audio, RATE, solver, denoise=0)
    assert np.allclose(separation.heart + separation.lung, audio[:, 0] - audio[:, 0].mean(), atol=1e-5)


@either
def test_level_polarity_and_rate_do_not_matter(solver):
    audio, _ = mixed_for(solver, organs(4))
    plain = separate(audio, RATE, solver).heart
    assert si_sdr(plain, separate(audio * [-1e-4, 1e-3, 1e-4][: audio.shape[1]], RATE, solver).heart) > 40
    assert (
        si_sdr(
            plain, resample(separate(resample(audio.T, RATE, 11025).T, 11025, solver).heart, 11025, RATE, len(plain))
        )
        > 25
    )


@pytest.mark.parametrize(("solver", "least_db"), [("demix", 40), ("multichannel", 17)])
def test_a_long_recording_has_no_seam_or_swap(solver, least_db):
    audio, truth = mixed_for(solver, organs(64))
    error = (separate(audio, RATE, solver).heart - truth[0]).reshape(64, RATE)
    assert max(map(rms, error)) < rms(truth[0]) * 10 ** (-least_db / 20)


@either
def test_one_channel_is_refused(solver):
    with pytest.raises(LingoError, match="two or more channels"):
        separate(simulate(2).audio, RATE, solver)


def odd_inputs():
    rng, time = np.random.default_rng(0), np.arange(RATE) / RATE
    click, stops = np.zeros((RATE, 2)) + 1e-9, by_gains(organs(34))[0]
    click[2000], click[2003, 1] = 1, 1
    stops[RATE * 10 :, 1] = stops[RATE * 10 :, 0]
    return {
        "click": (click, RATE),
        "tone": (np.stack([np.sin(628 * time), np.cos(628 * time)], axis=1), RATE),
        "16 channels": (by_paths(organs(1), 16)[0], RATE),
        "16 exact mixtures": (organs(1).T @ rng.normal(size=(2, 16)), RATE),
        "1 kHz": (resample(by_paths(organs(2), 3)[0].T, RATE, 1000).T, 1000),
        "channels that become one": (stops, RATE),
    }


@either
@pytest.mark.filterwarnings("error")
def test_odd_inputs_give_bounded_outputs(solver):
    for name, (audio, rate) in odd_inputs().items():
        separation = separate(audio, rate, solver)
        assert max(rms(separation.heart), rms(separation.lung)) < 1.5 * rms(audio[:, 0]), name


@either
@pytest.mark.filterwarnings("error")
def test_bounds_and_suggestions_separate(solver):
    module, (audio, truth) = MODULES[solver], mixed_for(solver, organs(3))
    fields = module.Parameters.model_json_schema()["properties"]
    for bound in ("minimum", "maximum"):
        values = {name: field[bound] for name, field in fields.items()}
        separation = separate(audio, RATE, solver, **values)
        assert quality(separation, truth) > 8
        for suggestion in module.suggest(Recording.of(audio, RATE), separation, module.Parameters(**values)):
            module.Parameters(**suggestion.parameters)
