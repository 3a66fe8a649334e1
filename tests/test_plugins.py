import json
import re
import runpy
import shlex
import tomllib
from pathlib import Path

import pytest
from everyday import in_an_empty_folder, record, run, solver_file, table, without_workers  # noqa: F401

from lingo_agent import (
    Evaluator,
    Event,
    Extractor,
    Finding,
    LingoError,
    NoParameters,
    check_plugin,
    check_tool,
    langchain_tools,
    read_report,
)
from lingo_agent.cli import main

DOCS = Path(__file__).parents[1] / "docs"


@pytest.mark.parametrize("kind", ["solver", "extractor", "evaluator"])
def test_a_new_plugin_passes_its_own_test(kind, monkeypatch):
    assert main(["plugins", "new", f"my-{kind}", "--kind", kind]) == 0
    project = tomllib.loads(Path(f"my-{kind}/pyproject.toml").read_text())["project"]
    module = project["entry-points"]["lingo_agent"][f"my-{kind}"]
    monkeypatch.syspath_prepend(Path(f"my-{kind}").absolute())
    runpy.run_path(f"my-{kind}/test_{module}.py")["test_it_passes_the_checks_for_every_tool"]()


@pytest.mark.parametrize("name", ["alpha", "../up", "auto", "taken"])
def test_a_new_plugin_needs_a_free_name(name, capsys):
    Path("taken").mkdir()
    assert main(["plugins", "new", name]) == 1
    assert name in capsys.readouterr().err and [file.name for file in Path().rglob("*")] == ["taken"]


@pytest.mark.parametrize(
    ("body", "check"),
    [
        ("return Separation(heart[1:], heart[1:], recording.rate)", "shapes and finite values"),
        ("heart = heart * np.nan", "shapes and finite values"),
        ("recording.mono[0] = 0", "untouched"),
        ("recording.audio.base.flags.writeable = True; recording.audio.base[5] = 0", "input untouched"),
        ("heart = heart * np.random.random()", "same seed"),
        ("heart = np.clip(heart, -1, 1)", "level independence"),
        ("heart = heart / recording.level", "level independence"),
        ("heart[4000]", "awkward recordings: on 1 s"),
        ("1 / parameters.share", "bounds: with share=0"),
    ],
)
def test_each_check_catches_its_fault(body, check):
    with pytest.raises(LingoError, match=f"solver half fails .*{check}"):
        check_plugin(solver_file("half.py", body))


@pytest.mark.parametrize(
    ("kind", "answer", "fault"),
    [
        (Extractor, lambda recording: {"x": Finding(value=None)}, "without a reason"),
        (Extractor, lambda recording: {"x": Finding(value=recording.level)}, "level independence"),
        (Extractor, lambda recording: {"x": Finding(value=1, events=[Event(start_s=0, end_s=99, label="")])}, "99"),
        (Evaluator, lambda recording: {"x": float("inf")}, "x is inf"),
        (Evaluator, lambda recording: 1.0, "in place of a dict"),
    ],
)
def test_extractors_and_evaluators_are_checked(kind, answer, fault):
    with pytest.raises(LingoError, match=fault):
        check_tool(kind("x", NoParameters, lambda recording, *_: answer(recording)))


def test_the_check_command_fails_a_faulty_or_broken_plugin(capsys):
    assert main(["plugins", "check", solver_file("half.py", "1 / parameters.share")]) == 1
    assert "FAIL  parameters at their bounds" in capsys.readouterr().out
    assert main(["plugins", "check", solver_file("half.py", "(")]) == 1
    assert "SyntaxError" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("body", "name", "message"),
    [
        ("(", "half", "broken.py was left out: SyntaxError"),
        ("raise RuntimeError('oops')", "half", "solver half failed: RuntimeError: oops"),
        ("heart = heart * np.nan", "half", "solver half failed: its heart holds NaN"),
        ("pass", "alpha", "broken.py was left out: lingo-agent already has"),
    ],
)
def test_a_broken_plugin_is_named_and_the_run_goes_on(body, name, message, capsys):
    assert run(record("a.wav"), "--plugin", solver_file("broken.py", body, name)) == 0
    assert message in capsys.readouterr().err and message in Path("out/a/report.html").read_text()


def test_a_file_is_loaded_only_when_named(capsys):
    solver_file("half.py")
    for arguments, origins in (([], []), (["--plugin", "half.py"], ["half.py"])):
        assert main(["plugins", "list", "--json", *arguments]) == 0
        assert [tool["origin"] for tool in json.loads(capsys.readouterr().out) if tool["name"] == "half"] == origins


def test_langchain_tools_take_parameters_and_report_errors():
    from langchain_core.utils.function_calling import convert_to_openai_tool

    tools = {tool.name: tool for tool in langchain_tools(plugins=[solver_file("half.py")], out="out")}
    schemas = {name: json.dumps(convert_to_openai_tool(tool)) for name, tool in tools.items()}
    assert '"share"' in schemas["half"]
    answer = tools["half"].invoke({"file": record("a.wav"), "parameters": {"share": 0.25}})
    assert read_report(Path(answer["folder"], "report.json")).kept.parameters == {"share": 0.25}
    assert tools["features"].invoke({"file": "a.wav", "solver": "half"})["heart_rms"] == pytest.approx(0.5, abs=0.01)
    scores = tools["snr"].invoke({"file": "a.wav", "solver": "half", "heart": "a.wav", "lung": "a.wav"})
    assert scores["heart_snr_db"] == pytest.approx(6.02, abs=0.01)
    assert "none.wav" in tools["half"].invoke({"file": "none.wav"})
    assert "share=7" in tools["half"].invoke({"file": "a.wav", "parameters": {"share": 7}})


@pytest.mark.parametrize(
    ("guide", "product"),
    [
        ("plugins.md", "separated"),
        ("scripting.md", "again/report.json"),
        ("prompts.md", "my-prompts"),
        ("solvers.md", "mine.npz"),
    ],
)
def test_the_guides_examples_run(guide, product):
    record("recordings/anna.wav", 3)
    for other in ("recordings/ben.wav", "hearts/a.wav", "lungs/a.wav"):
        record(other, seed=1)
    blocks = re.findall(r"(?:`(\S+)`:\n\n)?```(\w+)\n(.*?)```", (DOCS / guide).read_text(encoding="utf-8"), re.DOTALL)
    for file, language, code in blocks:
        if file:
            Path(file).write_text(code)
        elif language == "python":
            exec(code, {})
        elif language == "sh":
            assert [main(shlex.split(line)[1:]) for line in code.splitlines()] == [0] * code.count("\n")
    assert Path(product).exists() and table("out/summary.csv")[0]["status"] == "ok"
