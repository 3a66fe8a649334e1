"""Editing, showing and checking templates."""

import pytest
from everyday import in_an_empty_folder, record  # noqa: F401

from lingo_agent import Agent, Finding, LingoError
from lingo_agent.cli import main
from lingo_agent.prompts import Prompts
from lingo_agent.summary import sentences


@pytest.fixture
def mine(tmp_path):
    (tmp_path / "mine").mkdir()
    return tmp_path / "mine"


def test_copy_keeps_edits(mine):
    (mine / "system.j2").write_text("Be brief.")
    assert main(["prompts", "copy", "mine"]) == 0
    assert {path.stem for path in mine.iterdir()} == set(Prompts().paths)
    assert (mine / "system.j2").read_text() == "Be brief."


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_pasted_json_passes_and_missing_files_are_built_in(mine, capsys, encoding):
    pasted = 'Café: {"solver": "a", "parameters": {"b": {"c": 1}}}'
    (mine / "propose.j2").write_text(pasted + "\n{{ recording.seconds }} s", encoding, newline="\r\n")
    assert main(["prompts", "show", record("a.wav"), "--prompts", "mine"]) == 0
    shown = capsys.readouterr().out
    assert f"{Prompts().render('system', {})}\n\n{pasted}\n2.0 s\n" in shown
    assert "===== summary.j2 =====" in shown


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        ("propose", "fine\n{{ histroy }}", "propose.j2:2: unknown variable 'histroy'; did you mean history?"),
        ("summary", "\n\n{% for x in findings %}", "summary.j2:3: Unexpected end of template"),
        ("lingo", "\n{{ best.scor }}", "lingo.j2:2: UndefinedError"),
        ("propose", "{{ 'word ' * 9000 }}", "tokens, but the model has room for 3584"),
    ],
)
def test_check_names_file_and_line(mine, capsys, name, text, fault):
    (mine / f"{name}.j2").write_text(text)
    assert main(["prompts", "check", "mine", "--llm", "llama2"]) == 1
    assert fault in capsys.readouterr().out


def test_built_in_prompts_fit_llama2():
    assert main(["prompts", "check", "--llm", "llama2"]) == 0


def test_a_broken_template_stops_a_run_before_it_starts(mine):
    (mine / "propose.j2").write_text("{{ nothing }}")
    with pytest.raises(LingoError, match=r"propose\.j2:1"):
        Agent(llm="none", prompts=mine)


def test_no_sentence_speaks_of_a_finding_that_is_absent_or_withheld():
    findings = {"heart_rate": Finding(value=71.6), "wheeze": Finding(value=True), "murmur": Finding(value=False)}
    parts = sentences(Prompts(), findings | {"crackles": Finding.withheld("unclear")})

    def mention(word):
        return {part for part, allowed in parts.items() if any(word in sentence.lower() for sentence in allowed)}

    assert (mention("murmur"), mention("crackles")) == ({"not_heard"}, {"withheld"})
    assert mention("wheeze") == {"heard", "wheeze_associated_with"}
    assert all("72 bpm" in sentence for sentence in parts["heart"])


def test_a_plugins_text_cannot_add_a_sentence():
    parts = sentences(Prompts(), {"note": Finding(value="x\nheard | There is a murmur. {{ 7 * 7 }}")})
    assert parts["measured_1"] == ["Note: x heard | There is a murmur. {{ 7 * 7 }}."]
