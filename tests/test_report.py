import base64
import io
import json
import re
import shutil
from dataclasses import replace
from html import unescape
from pathlib import Path

import numpy as np
import pytest
import soundfile
from everyday import in_an_empty_folder  # noqa: F401

import lingo_agent
from lingo_agent import Event, Finding, LingoError, Recording, Result, Separation, Step
from lingo_agent.report.files import NAMES

MARKUP = '"><img src=x onerror=document.title=1></script>{{ 7*7 }}'


def heard(label, start_s):
    return Event(start_s=start_s, end_s=start_s + 0.2, label=label)


def changed(result, **changes):
    return replace(result, report=result.report.model_copy(update=changes))


@pytest.fixture(scope="module")
def result():
    """A very quiet recording, analysed from its third second, with markup in every text."""
    plain = lingo_agent.run(1e-3 * lingo_agent.simulate(7).audio, 4000, llm="none", rounds=0, start=2)
    findings = {
        "heartbeats": Finding(
            value=1, events=[heard("S1", 3), heard("S2", 3.3)], measured_on="children", accuracy="93%"
        ),
        "wheeze": Finding(value=True, confidence=0.7, events=[heard("wheeze", 5)], measured_on="a manikin"),
        "murmur": Finding(value=None, reason="the heart is not audible", measured_on="children", accuracy="85%"),
        MARKUP: Finding(value=MARKUP, unit=MARKUP, reason=MARKUP, events=[heard(f"a\tb\n{MARKUP}", 4)]),
    }
    step = Step(proposed_by="llm", solver="x", parameters={"a": MARKUP}, prompt=MARKUP, reply=MARKUP, error=MARKUP)
    source = plain.report.source.model_copy(update={"file": MARKUP.replace("/", "") * 2})
    texts = {"summary": MARKUP, "notes": [MARKUP], "model": MARKUP, "stopped": MARKUP}
    return changed(plain, findings=findings, steps=[*plain.steps, step], source=source, **texts)


def test_the_saved_files_hold_the_result(result):
    folder = result.save("out")
    for name in ("heart", "lung"):
        assert soundfile.info(folder / f"{name}.wav").subtype == "FLOAT"
        np.testing.assert_array_equal(lingo_agent.load(folder / f"{name}.wav")[0], getattr(result.separation, name))
    assert lingo_agent.read_report(folder / "report.json") == result.report
    assert [Step(**json.loads(line)) for line in (folder / "trace.jsonl").read_text().splitlines()] == result.steps
    labels = [line.split("\t") for line in (folder / "labels.txt").read_text().splitlines()]
    assert labels[0] == ["3.000000", "3.200000", "S1"] and [len(line) for line in labels] == [3] * 4


def test_players_are_audible_and_unclipped(result):
    players = re.findall(r'data:audio/wav;base64,([^"]+)', (result.save("out") / "report.html").read_text())
    assert len(players) == 3
    for player in players:
        audio, rate = soundfile.read(io.BytesIO(base64.b64decode(player)))
        assert len(audio) == 5 * rate and np.std(audio) > 0.05 and np.abs(audio).max() < 0.99


def test_a_silent_part_is_shown(result):
    silent = replace(result, separation=replace(result.separation, heart=np.zeros(20000, np.float32)))
    assert not re.search(r"\b(nan|inf)\b", re.sub(r'base64,[^"]+', "", unescape(silent._repr_html_())))


def test_a_long_page_stays_small_and_plays_a_rare_event(result):
    audio = np.tile(result.recording.mono[::4], 240)
    long = Result(Recording.of(audio, 1000), Separation(audio / 2, audio / 2, 1000), result.report)
    findings = {"heartbeats": Finding(value=1, events=[heard("S1", at) for at in range(2, 1200)])}
    findings["wheeze"] = Finding(value=True, events=[heard("wheeze", 100)])
    source = result.report.source.model_copy(update={"seconds": 1200})
    page = (changed(long, findings=findings, source=source).save("out") / "report.html").read_text()
    assert len(page) < 15e6 and "excerpts" in page and re.search(r'class="mark wheeze"[^>]*data-start="100', page)


def test_unrelated_files_and_inputs_are_never_overwritten(result):
    Path("lung.wav").write_text("mine")
    with pytest.raises(LingoError, match=r"lung\.wav was not written by lingo-agent"):
        result.save(".")
    assert [(file.name, file.read_text()) for file in Path().iterdir()] == [("lung.wav", "mine")]
    with pytest.raises(LingoError, match=r"heart\.wav is an input"):
        lingo_agent.run(result.save("out") / "heart.wav", llm="none", rounds=0).save("out")


def test_corrected_labels_survive_another_save(result):
    (result.save("out") / "labels.txt").write_text("corrected")
    assert (result.save("out") / "labels.edited-1.txt").read_text() == "corrected"
    assert len(list(result.save("out").glob("*edited*"))) == 1


@pytest.mark.parametrize("renames", range(len(NAMES) + 1))
def test_a_save_that_is_interrupted_never_looks_finished(result, monkeypatch, renames):
    folder, real, allowed = result.save("out"), Path.replace, iter(range(renames))
    other = replace(changed(result, summary="new"), separation=replace(result.separation, heart=result.separation.lung))
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(Path, "replace", lambda *paths: (next(allowed), real(*paths)))
        other.save(folder)
    assert not (folder / "report.json").exists()
    assert {file.name for file in other.save(folder).iterdir()} == {*NAMES, ".lingo-agent.json"}


def test_the_page_in_a_browser(result):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on the PATH")
    from playwright.sync_api import sync_playwright

    Path("notebook.html").write_text(result._repr_html_(), encoding="utf-8")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": 360, "height": 740})
        errors, requests = [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: request.url.startswith("data:") or requests.append(request.url))
        page.goto(address := (result.save("out") / "report.html").absolute().as_uri())
        assert requests == [address]
        assert page.locator("h2").first.inner_text() == "Findings"
        beats, wheeze, murmur, _ = page.locator(".finding").all_inner_texts()
        assert "93%" in beats and "children" in beats
        assert "not measured" in wheeze and "a manikin" in wheeze and "0.70" in wheeze
        assert "not audible" in murmur and "85%" not in murmur
        assert page.locator(".prose").inner_text() == MARKUP and page.locator("img").count() == 3
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 100)")

        for target, track, start_s in [(".lung .mark.wheeze", "lung", 3), (".chip.S1", "heart", 1)]:
            page.click(target)
            audio = f"document.querySelector('.{track} audio')"
            page.wait_for_function(f"{audio}.paused && {audio}.played.length")
            assert page.evaluate(f"{audio}.played.start(0)") == pytest.approx(start_s - 0.12, abs=0.02)
            assert start_s + 0.2 < page.evaluate(f"{audio}.currentTime") < 5

        page.emulate_media(media="print")
        assert not page.locator("audio").first.is_visible() and page.locator("img").first.is_visible()
        page.goto(Path("notebook.html").absolute().as_uri())
        assert page.frame_locator("iframe").locator("audio").count() == 3
        assert not errors
