"""Repeats a run from its report.json, without the language model."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from pydantic import ValidationError

from lingo_agent import inputs
from lingo_agent.agent import Agent
from lingo_agent.errors import LingoError, one_line
from lingo_agent.inputs import Audio
from lingo_agent.loop import Tuning
from lingo_agent.record import FORMAT, Report
from lingo_agent.result import Result
from lingo_agent.tools import Solver


def read_report(path: str | PathLike[str]) -> Report:
    try:
        report = Report.model_validate_json(Path(path).read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError, ValidationError) as error:
        raise LingoError(f"{path} is no readable report.json ({one_line(error)[:160]})") from None
    if report.format > FORMAT:
        raise LingoError(f"{path} has format {report.format}, from a newer lingo-agent; upgrade to read it")
    return report


def repeat(
    report: str | PathLike[str],
    audio: Audio | None = None,
    rate: float | None = None,
    *,
    plugins: list[str] | None = None,
) -> Result:
    """Solve the kept step again and measure afresh. `audio` is needed if the file has moved or was an array.

    A report never loads code: the `.py` plugins that its run used have to be named again in `plugins`.
    """
    stored = read_report(report)
    if audio is None and (audio := stored.source.file) is None:
        raise LingoError(f"{report} was made from an array; pass that audio and its rate")
    used = stored.settings["plugins"]
    if (files := [name for name in used if name.endswith(".py")]) and not plugins:
        raise LingoError(f"{report} was made with {', '.join(files)}; name it again in `plugins` to run its code")
    named = [name for name in used if name not in files] + (plugins or [])
    agent = Agent(**stored.settings | {"llm": "none", "plugins": named})
    sounding = inputs.read(audio, rate, agent.settings)
    if inputs.source(audio, sounding.whole, agent.settings).sha256 != stored.source.sha256:
        raise LingoError(f"{inputs.file_of(audio) or 'the array'} is not the audio that {report} was made from")

    solver, state = agent.toolbox.registry.get(Solver, stored.kept.solver), None
    leading_up = stored.steps[: stored.steps.index(stored.kept) + 1] if solver.resume else [stored.kept]
    for step in leading_up:
        if step.solver == solver.name and not step.error:
            parameters = agent.toolbox.parameters(solver, step.parameters)
            separation = agent.toolbox.solve(solver, sounding.recording, parameters, state)
            state = separation.state
    tuning = Tuning(separation, stored.steps, stored.stopped, [])
    result = agent.conclude(audio, sounding, tuning, agent.true_parts(sounding))
    same = {"settings", "model"}
    if result.findings == stored.findings:  # the model's words still hold
        same |= {"summary", "summary_by", "summary_prompt", "summary_reply", "templates"}
    return replace(result, report=result.report.model_copy(update=stored.model_dump(include=same)))
