"""The agent loop and the blind score that steers it."""

import json

import numpy as np
import pytest
from everyday import solver_file

import lingo_agent
from lingo_agent import Agent, LingoError, Recording, Separation, simulate
from lingo_agent.bench.plan import Plan
from lingo_agent.bench.sources import pairs
from lingo_agent.dsp import band_pass, si_sdr

CHEST = simulate(8, murmur="systolic", lung_sound="wheeze")
PAIR = simulate(8, channels=2)


def test_the_best_step_is_kept_and_none_is_solved_twice():
    result = lingo_agent.run(CHEST.audio, 4000, llm="none", rounds=8, patience=8)
    assert [step.proposed_by for step in result.steps] == ["default"] + 8 * ["search"]
    assert [step.score for step in result.steps if step.kept] == [max(step.score for step in result.steps)]
    assert len({json.dumps([step.solver, step.parameters]) for step in result.steps}) == 9
    kept = result.report.kept
    again = lingo_agent.separate(CHEST.audio, 4000, kept.solver, **kept.parameters)
    np.testing.assert_array_equal(again.heart, result.separation.heart)


def test_true_parts_change_scores_but_no_step():
    agent = Agent(llm="none", rounds=2)
    blind, told = agent.run(CHEST.audio, 4000), agent.run(CHEST.audio, 4000, truth=(CHEST.heart, CHEST.lung))
    assert blind.steps == told.steps
    assert blind.scores.keys() < told.scores.keys()


def test_pins_hold_while_the_rest_is_tuned():
    steps = lingo_agent.run(PAIR.audio, 4000, llm="none", solver="lingo", parameters={"heart_hz": 60}, rounds=3).steps
    assert {(step.solver, step.parameters["heart_hz"]) for step in steps} == {("lingo", 60)}
    assert len({step.parameters["lung_hz"] for step in steps}) == len(steps) > 1


def test_tuning_finds_the_targets_of_lingo():
    untuned = lingo_agent.separate(PAIR.audio, 4000, "lingo")
    tuned = lingo_agent.run(PAIR.audio, 4000, llm="none", solver="lingo").separation
    assert si_sdr(PAIR.lung, tuned.lung) > max(20, si_sdr(PAIR.lung, untuned.lung))


def test_the_loop_stops_when_nothing_improves(tmp_path):
    plugin = solver_file(tmp_path / "same.py", "heart = recording.mono / 2")
    result = lingo_agent.run(CHEST.audio, 4000, llm="none", solver="half", plugins=[plugin], rounds=20, patience=2)
    assert (len(result.steps), result.report.stopped) == (3, "2 proposals in a row gained nothing")


def test_a_slight_gain_is_kept_but_does_not_prolong_the_loop():
    result = lingo_agent.run(PAIR.audio, 4000, llm="none", solver="lingo", patience=1, min_gain=1000)
    assert [step.kept for step in result.steps] == [False, True]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"round": 1}, "did you mean rounds"),
        ({"rounds": 10**6}, "rounds=1000000"),
        ({"solver": "guidde"}, "did you mean guided"),
        ({"solver": "guided", "parameters": {"passes": 99}}, "passes=99"),
        ({"steer": "snr"}, "never reach the loop"),
    ],
)
def test_bad_settings_are_refused_before_any_audio(settings, message):
    with pytest.raises(LingoError, match=message):
        Agent(llm="none", **settings)


def test_a_run_repeats_from_its_report(tmp_path):
    result = lingo_agent.run(PAIR.audio, 4000, llm="none", solver="lingo", rounds=3)
    again = lingo_agent.repeat(result.save(tmp_path) / "report.json", PAIR.audio, 4000)
    np.testing.assert_array_equal(again.separation.heart, result.separation.heart)
    assert again.findings == result.findings
    with pytest.raises(LingoError, match="is not the audio"):
        lingo_agent.repeat(tmp_path / "report.json", CHEST.audio, 4000)


def test_the_blind_score_ranks_a_crossover_below_guided_and_cheats_last():
    toolbox, recording, mixture = Agent(llm="none").toolbox, Recording.of(CHEST.audio, 4000), CHEST.audio

    def score(heart, lung):
        return toolbox.evaluate(toolbox.steer, recording, Separation(heart, lung, 4000))["blind"]

    solved, low = lingo_agent.separate(mixture, 4000), band_pass(mixture, 4000, 0, 300)
    assert score(solved.heart, solved.lung) > score(low, mixture - low)
    cheats = [(0 * mixture, 0 * mixture), (mixture, 0 * mixture), (mixture, mixture), (CHEST.lung, CHEST.heart)]
    assert max(score(*cheat) for cheat in cheats) < min(2, score(solved.heart, solved.lung) - 8)


def test_the_blind_score_knows_a_better_separation_than_the_priors(data):
    wins = []
    toolbox, plan = (
        Agent(llm="none").toolbox,
        Plan.model_validate(
            {"hearts": data / "circor", "lungs": data / "sprsound", "split": "val", "high_pass": (20, 60)}
        ),
    )
    for pair in pairs(plan, 0):
        mixture = pair.sounds.sum(axis=0)
        parts = Separation(*pair.sounds, 4000), lingo_agent.separate(mixture, 4000)
        truth, solved = (toolbox.evaluate(toolbox.steer, Recording.of(mixture, 4000), each)["blind"] for each in parts)
        wins.append(truth > solved)
    assert np.mean(wins) >= 0.6
