import json
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import pytest
import soundfile
from everyday import in_an_empty_folder, record, run, solver_file, table, without_workers  # noqa: F401

from lingo_agent import LingoError, read_report, simulate
from lingo_agent.batch.manifest import read_manifest
from lingo_agent.cli import COMMANDS, main
from lingo_agent.cli.config import read_config

FINDER = """
from lingo_agent import Event, Extractor, Finding, NoParameters, hookimpl

def extract(recording, separation, parameters, needed):
    click = Finding(value=True, confidence=0.5, events=[Event(start_s=0.5, end_s=0.75, label="=click")])
    return {"click": click, "tilt": Finding(value=-3.5), "status": Finding.withheld("@unknown")}

@hookimpl
def lingo_extractors():
    return [Extractor("finder", NoParameters, extract)]
"""


def written(folder="out"):
    return {file.parent.name: file.stat().st_mtime_ns for file in Path(folder).glob("*/report.json")}


def redone(*arguments):
    before = written()
    assert run(*arguments) == 0
    return sorted(name for name, time in written().items() if time != before.get(name))


def test_bad_recordings_do_not_stop_the_rest_and_names_do_not_collide(capsys):
    names = ["in/a.wav", "in/A.WAV", "in/deep/a.wav", "in/summary.csv.wav", os.fsdecode(b"in/#caf\xe9 <b>.wav")]
    for seed, name in enumerate(names):
        record(name, seed=seed)
    for name in ("in/empty.wav", "in/._a.wav", "in/notes.pdf"):
        Path(name).touch()
    assert run("in", "missing.wav", "x" * 300, "--json") == 1
    rows, printed = table("out/summary.csv"), capsys.readouterr()
    assert {row["file"] for row in rows if row["status"] == "failed"} == {"in/empty.wav", "missing.wav", "x" * 300}
    assert "in/empty.wav: the file is empty" in printed.err
    assert [item["status"] for item in json.loads(printed.out)] == [row["status"] for row in rows]
    links = re.findall(r'href="([^"]*report\.html)"', Path("out/index.html").read_text())
    assert len({read_report(Path("out", unquote(link)).with_suffix(".json")).source.sha256 for link in links}) == 5


def test_a_later_command_keeps_the_results_of_a_namesake():
    assert redone(record("monday/a.wav")) == ["a"]
    (other,) = redone(record("tuesday/a.wav", seed=1))
    assert other != "a" and redone("tuesday", "monday") == []


def test_only_what_is_missing_or_stale_is_redone():
    Path("prompts").mkdir()
    Path("prompts/system.j2").write_text("Be exact.")
    command = [record("a.wav"), record("b.wav"), "--plugin", solver_file("half.py"), "--solver", "half"]
    command += ["--prompts", "prompts"]
    assert redone(*command) == ["a", "b"]
    Path("out/a/labels.txt").write_text("corrected")
    assert redone(*command, "--jobs", 2) == []
    Path("out/b/lung.wav").unlink()
    assert redone(*command) == ["b"]
    record("a.wav", seed=1)
    assert redone(*command) == ["a"]
    del command[1]
    solver_file("half.py", "heart = heart / 2")
    assert redone(*command) == ["a"]
    Path("prompts/system.j2").write_text("Be brief.")
    assert redone(*command) == ["a"]
    assert redone(*command, "--set", "share=0.2") == ["a"]


def test_results_go_with_their_audio_but_not_with_a_slip():
    assert run(record("a.wav")) == 0
    assert run("a.wav", "--channels", "2") == 1 and "a" in written()
    Path("a.wav").write_text("replaced")
    assert run("a.wav") == 1 and not written()


def test_output_beside_the_inputs_harms_nothing():
    inputs = [record("a.wav"), record("a/heart.wav", seed=1)]
    before = [Path(file).read_bytes() for file in inputs]
    assert run(".", "--out", ".") == run(".", "--out", ".") == 0
    assert [row["file"] for row in table("summary.csv")] == inputs
    assert [Path(file).read_bytes() for file in inputs] == before


def test_tables_carry_the_manifest_and_hold_no_formula():
    Path("finder.py").write_text(FINDER)
    record("=a.wav")
    Path("study.csv").write_text("patient,file,click,=z\n+Zoë,=a.wav,no,-2\n", encoding="utf-8")
    assert run("study.csv", "--plugin", "finder.py", "--start", 0.25) == 0
    (row,) = table("out/summary.csv")
    expected = {"file": "'=a.wav", "status": "ok", "patient": "'+Zoë", "manifest_click": "no", "'=z": "-2"}
    expected |= {"click": "True", "click_confidence": "0.5", "tilt": "-3.5", "finding_status": ""}
    assert row.items() >= (expected | {"status_reason": "'@unknown"}).items()
    assert Path("out/summary.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    event = {"file": "'=a.wav", "finding": "click", "label": "'=click", "start_s": "0.75", "end_s": "1.0"}
    assert event in table("out/events.csv")


def test_true_parts_are_scored():
    simulation = simulate(2)
    for name in ("audio", "heart", "lung"):
        soundfile.write(f"{name}.wav", getattr(simulation, name), 4000)
    assert run("audio.wav", "--heart", "heart.wav", "--lung", "lung.wav") == 0
    assert float(table("out/summary.csv")[0]["score_heart_snr_db"]) > 0


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_stops_the_run_and_keeps_earlier_results(capsys):
    assert run(record("a.wav"), record("b.wav")) == 0
    before = written()
    Path("out/a/.report.html.partial").symlink_to("/dev/full")
    assert run("a.wav", "b.wav", "--seed", 1) == 1
    assert "free some space" in capsys.readouterr().err.splitlines()[-1] and written() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--round 3", "did you mean --rounds"),
        ("--rounds many", "rounds='many'"),
        ("--rounds 1000000", "rounds="),
        ("--set alpha", "KEY=VALUE"),
        ("--solver alfa", "did you mean alpha"),
        ("--channels 0", "counted from 1"),
        ("--config none.toml", "none.toml"),
        ("--out a.wav/out", "cannot write to a.wav/out"),
        ("--out mine", "summary.csv was not written by lingo-agent"),
        ("--heart none.wav --lung none.wav", "none.wav"),
        ("--llm ./no-model", "no-model"),
    ],
)
def test_a_bad_option_is_one_line(capsys, arguments, message):
    record("mine/summary.csv")
    try:
        status = run(record("a.wav"), *arguments.split())
    except SystemExit as stop:
        status = stop.code
    printed = capsys.readouterr()
    assert status and message in printed.err.splitlines()[-1] and not printed.out and not written()


@pytest.mark.parametrize(("named", "also_absent"), [(list(COMMANDS), set()), ([], {"pydantic"})])
def test_help_imports_nothing_heavy(named, also_absent):
    code = f"import sys; from lingo_agent.cli import _parser; _parser({named}).format_help(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "argparse" in modules and not {"numpy", "jinja2", "langchain_core", *also_absent} & set(modules)


def test_the_demo_is_scored_against_its_true_parts(capsys):
    assert main(["demo", "--llm", "none", "--rounds", "0", "--json"]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["scores"]["heart_snr_db"] > 3 and str(Path("out/demo/report.html")) in printed.err


MANIFEST = 'file,patient,note\nsub/é.wav,Müller,"a, b; c"\nb.wav,007,\n'


@pytest.mark.parametrize(
    "content",
    [
        MANIFEST.encode(),
        MANIFEST.replace("\n", "\r\n").encode("utf-8-sig"),
        MANIFEST.replace("\n", "\r").encode("cp1252"),
        'File Name\tpatient\tnote\nsub\\é.wav\tMüller\ta, b; c\n"b.wav"\t007\n'.encode("utf-16"),
        'sep=;\nStudy, 2024;\n;\n patient ;FILE;note;\nMüller; sub/é.wav ;"a, b; c";\n;;;\n007;b.wav;;\n\n'.encode(),
    ],
)
def test_manifests_as_spreadsheets_save_them(tmp_path, content):
    (path := tmp_path / "study.csv").write_bytes(content)
    assert [(entry.path, entry.columns) for entry in read_manifest(path)] == [
        (tmp_path / "sub" / "é.wav", {"patient": "Müller", "note": "a, b; c"}),
        (tmp_path / "b.wav", {"patient": "007", "note": ""}),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.wav,1\n", "headed 'file'"),
        ("file,x\n", "no recording"),
        ("file,x,x\na.wav,1,2\n", "line 1: 2 columns"),
        ("file,x\na.wav,1,5\n", "line 2: 3 cells"),
        ("file,x\na.wav,1\n,2\n", "line 3: the file cell is empty"),
        ('file,x\na.wav,"1\nb.wav,2\n', "quotation marks"),
    ],
)
def test_an_ambiguous_manifest_is_refused(text, message):
    Path("study.csv").write_text(text)
    with pytest.raises(LingoError, match=message):
        read_manifest(Path("study.csv"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_configs_as_editors_save_them(tmp_path, encoding):
    text = "paths = 'in'\nout = 'résultats'\nmax-tokens = 9\nplugins = ['a.py', 'b']\n[set]\nx = 1\nt.y = 2\n"
    (path := tmp_path / "run.toml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    expected = {"paths": [str(tmp_path / "in")], "out": tmp_path / "résultats", "max_tokens": 9, "json": False}
    assert read_config(path) == expected | {"plugins": [str(tmp_path / "a.py"), "b"], "parameters": {"x": 1, "t.y": 2}}


@pytest.mark.parametrize(
    ("text", "message"),
    [('out = "C:\\Users"', "single quotes"), ('out = "D:\\new"', "single quotes"), ("sed = 1", "did you mean seed")],
)
def test_a_bad_config_names_the_cause(text, message):
    Path("run.toml").write_text(text)
    with pytest.raises(LingoError, match=f"run.toml: .*{message}"):
        read_config(Path("run.toml"))


def test_options_win_over_the_config():
    Path("run.toml").write_text("seed = 4\npatience = 9\nsolver = 'alpha'\n[parameters]\nrank = 3\niterations = 50")
    assert run(record("a.wav"), "--config", "run.toml", "--seed", 5, "--set", "iterations=2") == 0
    settings = read_report("out/a/report.json").settings
    assert (settings["seed"], settings["patience"], settings["parameters"]) == (5, 9, {"rank": 3, "iterations": 2})
