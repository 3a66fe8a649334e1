import csv
import json

import numpy as np
import pytest
import soundfile

from lingo_agent import Agent, simulate
from lingo_agent.bench import paper
from lingo_agent.bench.estimates import mean, rank_correlation, share
from lingo_agent.bench.mixtures import MIXERS, cases
from lingo_agent.bench.plan import Plan
from lingo_agent.bench.sources import pairs
from lingo_agent.bench.traces import traces
from lingo_agent.cli import main
from lingo_agent.llm import LanguageModel

SMALL = ["--count", "2", "--seconds", "3"]
PLUGIN = """
from lingo_agent import Extractor, Finding, NoParameters, Separation, Solver, hookimpl
from lingo_agent.dsp import band_pass

def crossover(recording, parameters, rng):
    heart = band_pass(recording.mono, recording.rate, high_hz=110)
    return Separation(heart, recording.mono - heart, recording.rate)

def backwards(recording, parameters, rng):
    right = crossover(recording, parameters, rng)
    return Separation(right.lung, right.heart, right.rate)

def broken(recording, parameters, rng):
    raise RuntimeError("<b>|no")

def length(recording, separation, parameters, needed):
    seconds = round(recording.seconds)
    return {
        "long": Finding.withheld("borderline") if seconds == 4 else Finding(value=seconds > 4),
        "duration": Finding(value=seconds),
        "parity": Finding(value="odd" if seconds % 2 else "even"),
    }

@hookimpl
def lingo_solvers():
    return [Solver(solve.__name__, NoParameters, solve) for solve in (crossover, backwards, broken)]

@hookimpl
def lingo_extractors():
    return [Extractor("length", NoParameters, length)]
"""


@pytest.fixture
def plugin(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    return ["--plugin", str(tmp_path / "mine.py")]


@pytest.fixture
def bench(tmp_path):
    def run(*arguments):
        assert main(["bench", *map(str, arguments), "--out", str(tmp_path / "out")]) == 0
        tables = (tmp_path / "out").glob("*.csv")
        return {file.stem: list(csv.DictReader(file.read_text("utf-8-sig").splitlines())) for file in tables}

    return run


@pytest.fixture
def folders(tmp_path):
    lines = ["file,split"]
    for organ in ("heart", "lung"):
        (tmp_path / organ).mkdir()
        for number, split in enumerate(["train", "val", "val"]):
            sound = getattr(simulate(3 + number, seed=number), organ)
            soundfile.write(tmp_path / organ / f"{split}{number}.wav", sound, 4000)
            lines.append(f"{organ}/{split}{number}.wav,{split}")
    (tmp_path / "index.csv").write_text("\n".join(lines))
    return {"hearts": tmp_path / "heart", "lungs": tmp_path / "lung"}


def test_intervals_and_rank_correlation_have_their_textbook_values():
    assert mean([1, 2, 3, None]) == pytest.approx((2, -0.484, 4.484), abs=1e-3)
    assert share([True] * 8 + [False] * 2) == pytest.approx((0.8, 0.490, 0.943), abs=1e-3)
    assert rank_correlation([(1, 30), (2, 2), (3, 1), (None, 5)]) == pytest.approx(-1)
    assert rank_correlation([(1, 1), (1, 2), (1, 3)]) == 0
    assert rank_correlation([(1, 1), (2, 2)]) is None


@pytest.mark.parametrize(("suite", "noise"), [("one", 1e-9), ("pair", 1e-9), ("array", 0.1)])
def test_mixtures_are_seeded_and_their_truth_is_the_first_channel(suite, noise):
    first, again, other = (next(cases(Plan(seconds=3), MIXERS[suite], seed, "")) for seed in (1, 1, 2))
    assert (first.audio == again.audio).all() and (first.audio[:, 0] != other.audio[:, 0]).any()
    assert np.std(first.audio[:, 0] - first.truth.heart - first.truth.lung) < noise * first.audio.std()


def test_split_picks_rows_from_the_index(folders):
    names = [pair.name for pair in pairs(Plan(**folders, split="val", count=6), 0)]
    assert len(names) == 6 and {file for name in names for file in name.split(" + ")} == {"val1.wav", "val2.wav"}
    assert any("train" in pair.name for pair in pairs(Plan(**folders, count=3), 0))


def test_outside_solvers_are_ranked_and_a_broken_one_stops_nothing(bench, plugin, tmp_path):
    tables = bench(*SMALL, *plugin, "--suites", "one", "--only", "broken,backwards,crossover")
    rows = {row["solver"]: row for row in tables["solvers"]}
    assert list(rows) == ["crossover", "(unseparated)", "backwards", "broken"]
    assert (rows["crossover"]["swapped"], rows["backwards"]["swapped"], rows["broken"]["failed"]) == ("0", "2", "2")
    assert r"\<b>\|no" in (tmp_path / "out" / "solvers.md").read_text()
    assert (tmp_path / "out" / "solvers.png").read_bytes().startswith(b"\x89PNG")


def test_the_paper_is_reproduced_through_the_loop(bench, monkeypatch, tmp_path):
    for name, values in {"ALPHAS": (0.5,), "LAYERS": (1, 2), "WEIGHTS": (0, 0.01), "MOST_CHANNELS": 3}.items():
        monkeypatch.setattr(paper, name, values)
    tables = bench("paper", *SMALL, "--rounds", 1)
    assert [len(tables[f"paper-{name}"]) for name in ("table1-details", "fig3", "fig4", "table2")] == [4, 2, 2, 8]
    without, with_penalty = (float(row["heart dB"]) for row in tables["paper-fig3"])
    assert with_penalty > without + 15
    assert max(tables["paper-table2"], key=lambda row: float(row["SDR"]))["solver"] == "lingo"
    assert (tmp_path / "out" / "paper-fig5.png").exists()


def test_tuning_spends_the_whole_budget_from_the_same_start(bench):
    tables = bench("tuning", *SMALL, "--llm", "none", "--solver", "lingo", "--suites", "pair", "--rounds", 4)
    rows = {row["method"]: row for row in tables["tuning"]}
    assert [float(row["calls made"]) for row in rows.values()] == [5, 5, 1]
    assert float(rows["guided search"]["dB"]) > float(rows["no tuning"]["dB"]) + 20
    assert len({row["1"] for row in tables["tuning-calls"]}) == 1


def test_a_trace_keeps_the_step_that_the_loop_keeps():
    agent = Agent(llm="none", solver="lingo", search="random", patience=9)
    for trace in traces({"": agent}, Plan(count=3, seconds=3), "one", 0)[""]:
        assert [trace.after(7)] == [true for step, true in zip(trace.steps, trace.true_db, strict=True) if step.kept]


def test_two_prompt_folders_are_compared(bench, monkeypatch, tmp_path):
    def ask(self, question, read, settings):
        hz = (900, 20) if "BACKWARDS" in question.text else (20, 900)
        answer = {"solver": "lingo", "parameters": {"heart_hz": hz[0], "lung_hz": hz[1]}}
        return json.dumps(answer), read(answer)

    monkeypatch.setattr(LanguageModel, "ask", ask)
    monkeypatch.setattr(Agent, "load_model", lambda self: None)
    monkeypatch.setattr(Agent, "model_name", "a mock")
    (tmp_path / "worse").mkdir()
    (tmp_path / "worse" / "lingo.j2").write_text("BACKWARDS")
    options = ["--against", tmp_path / "worse", "--solver", "lingo", "--suites", "pair", "--rounds", 1]
    built_in, worse = bench("prompts", *SMALL, *options)["prompts"]
    assert float(worse["difference after 2"]) < -20 and float(built_in["model's own share"]) == 1


def test_findings_are_validated_against_labels(bench, plugin, tmp_path):
    labels = {2: "No;2;even", 3: "present;6;odd", 4: "yes;4,0;odd", 5: "1;;odd", 6: "Unknown;6;even"}
    for seconds in labels:
        soundfile.write(tmp_path / f"{seconds}.wav", simulate(seconds).audio, 4000)
    lines = ["file;Long;duration;parity", *(f"{seconds}.wav;{cells}" for seconds, cells in labels.items())]
    (tmp_path / "labels.csv").write_text("\n".join([*lines, "missing.wav;0;;"]))
    tables = bench("findings", "--manifest", tmp_path / "labels.csv", *plugin, "--solver", "crossover", "--rounds", 0)
    rows = {row["finding"]: row for row in tables["findings"]}
    assert [float(rows["long"][name]) for name in ("labelled", "withheld", "sensitivity", "specificity")] == [
        5,
        0.4,
        0.5,
        1,
    ]
    assert [float(rows["duration"][name]) for name in ("within 10%", "mean error")] == [0.75, 0.75]
    assert float(rows["parity: odd"]["sensitivity"]) == pytest.approx(2 / 3)


def test_speed_has_a_row_for_each_part_and_names_a_failure(bench, plugin, monkeypatch):
    monkeypatch.setattr("lingo_agent.bench.speed._fresh", lambda function, *arguments: function(*arguments))
    rows = bench("speed", *plugin, "--only", "broken,length,report", "--lengths", "2,4", "--through", "python")["speed"]
    assert [row["name"] for row in rows] == ["broken"] * 4 + ["length"] * 2 + ["report"] * 2
    assert all("solver broken failed" in row["error"] for row in rows[:4])
    assert [bool(row["growth"]) for row in rows[4:]] == [False, True] * 2


def test_speed_times_a_command_in_a_fresh_process(bench):
    [row] = bench("speed", "--only", "demix", "--lengths", 4, "--through", "command")["speed"]
    assert row["channels"] == "2" and float(row["peak MB"]) > 20 and "error" not in row


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--hearts {hearts}", "together"),
        ("--hearts nowhere --lungs {lungs}", "nowhere is not a folder"),
        ("--hearts {hearts} --lungs {lungs} --split vall", "did you mean val?"),
        ("--only lingoo", "did you mean lingo?"),
        ("--count 0", "count"),
        ("--suites stereo", "stereo"),
        ("speed --hearts {hearts}", "no use for --hearts"),
        ("prompts --llm none --against {hearts}", "--llm"),
        ("findings", "--manifest"),
    ],
)
def test_a_bad_option_gets_one_line(arguments, message, folders, tmp_path, capsys):
    assert main(["bench", *(word.format(**folders) for word in arguments.split()), "--out", str(tmp_path / "out")]) == 1
    assert message in capsys.readouterr().err.splitlines()[-1]
