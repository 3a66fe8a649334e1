"""The pipeline: read, tune, extract findings, score and summarise."""

import platform
from dataclasses import asdict, replace
from functools import cache, partial
from importlib.metadata import version
from typing import Any

from lingo_agent import inputs
from lingo_agent.advice import advice
from lingo_agent.errors import LingoError
from lingo_agent.gaps import Sounding
from lingo_agent.inputs import Audio
from lingo_agent.llm import LanguageModel
from lingo_agent.loop import Loop, Observer, Tuning
from lingo_agent.prompts import Prompts
from lingo_agent.record import Report
from lingo_agent.recording import Separation
from lingo_agent.result import Result
from lingo_agent.search import guided_search, random_search
from lingo_agent.settings import BATCH_ONLY, Settings
from lingo_agent.summary import summarise
from lingo_agent.toolbox import Toolbox, noting
from lingo_agent.tools import Evaluator

MODEL_SETTINGS = {"llm", "llm_url", "allow_remote"}


class Agent:
    """Takes every field of `Settings`, refuses bad ones at once, and holds the model once it is loaded."""

    def __init__(self, **settings: Any) -> None:
        self.settings = Settings.of(**settings)
        self.toolbox = Toolbox(self.settings)
        self.prompts = Prompts(self.settings.prompts)
        if self.settings.prompts and (faults := self.prompts.faults()):
            raise LingoError("; ".join(faults))
        self.model = None if self.settings.llm == "none" else LanguageModel(self.settings)

    @property
    def model_name(self) -> str | None:
        return self.model.name if self.model else None

    def load_model(self) -> None:
        """Load the model now rather than on first use."""
        if self.model:
            _ = self.model.backend

    def using(self, **changes: Any) -> Agent:
        """An agent with some settings changed, which shares the loaded model if it names the same one."""
        other = Agent(**self.settings.model_dump() | changes)
        if other.settings.model_dump(include=MODEL_SETTINGS) == self.settings.model_dump(include=MODEL_SETTINGS):
            other.model = self.model
        return other

    def run(self, audio: Audio, rate: float | None = None, *, truth: tuple[Audio, Audio] | None = None) -> Result:
        """Analyse a file, or an array at `rate`. `truth`, a heart and a lung, is used for the final scores only."""
        sounding = inputs.read(audio, rate, self.settings)
        true_parts = self.true_parts(sounding, truth)
        self.load_model()
        with inputs.naming(inputs.file_of(audio)):
            return self.conclude(audio, sounding, self._tune(sounding, None), true_parts)

    def tune(self, audio: Audio, rate: float | None = None, *, observe: Observer | None = None) -> Tuning:
        """The loop alone. `observe` gets each step that worked, with its separation."""
        sounding = inputs.read(audio, rate, self.settings)
        self.load_model()
        tuning = self._tune(sounding, observe and (lambda step, part: observe(step, sounding.padded(part))))
        return replace(tuning, separation=sounding.padded(tuning.separation))

    def _tune(self, sounding: Sounding, observe: Observer | None) -> Tuning:
        search = guided_search if self.settings.search == "guided" else random_search
        propose = partial(advice, self.model, self.prompts) if self.model else search
        return Loop(self.toolbox, sounding.recording, observe).run(propose)

    def true_parts(self, sounding: Sounding, truth: tuple[Audio, Audio] | None = None) -> Separation | None:
        if truth is None and self.settings.heart and self.settings.lung:
            truth = self.settings.heart, self.settings.lung
        return inputs.true_parts(truth, sounding.whole, self.settings) if truth else None

    def conclude(self, audio: Audio, sounding: Sounding, tuning: Tuning, truth: Separation | None) -> Result:
        """Findings, scores and the summary for the kept step."""
        toolbox, settings, notes = self.toolbox, self.settings, tuning.notes
        kept = next(step for step in tuning.steps if step.kept)
        findings = toolbox.findings(sounding.recording, tuning.separation, kept.solver, notes)
        findings = {name: sounding.placed(finding, settings.start) for name, finding in findings.items()}
        separation = replace(sounding.padded(tuning.separation), state=None)
        scores = {toolbox.steer.name: kept.score} if toolbox.steer and kept.score is not None else {}
        for evaluator in toolbox.registry.active(Evaluator):
            if evaluator is not toolbox.steer and (truth or not evaluator.needs_truth):
                with noting(notes):
                    scores |= toolbox.evaluate(evaluator, sounding.whole, separation, truth)
        summary = summarise(self.model, self.prompts, findings, settings, notes)
        report = Report(
            source=inputs.source(audio, sounding.whole, settings),
            **asdict(summary),
            findings=findings,
            scores=scores,
            steps=tuning.steps,
            stopped=tuning.stopped,
            notes=notes,
            model=self.model_name,
            templates=self.prompts.hashes,
            settings=settings.model_dump(mode="json", exclude=BATCH_ONLY),
            versions=_versions(),
        )
        return Result(sounding.whole, separation, report)


def run(audio: Audio, rate: float | None = None, **settings: Any) -> Result:
    """Short for `Agent(**settings).run(audio, rate)`."""
    return Agent(**settings).run(audio, rate)


def separate(
    audio: Audio, rate: float | None = None, solver: str = "auto", seed: int = 0, **parameters: Any
) -> Separation:
    """One solver call, with no tuning and no findings."""
    toolbox = Toolbox(Settings.of(solver=solver, seed=seed, parameters=parameters))
    sounding = inputs.read(audio, rate, toolbox.settings)
    chosen = toolbox.suited(sounding.recording, [])[0]
    return sounding.padded(toolbox.solve(chosen, sounding.recording, toolbox.parameters(chosen)))


@cache
def _versions() -> dict[str, str]:
    packages = ("lingo-agent", "numpy", "scipy", "onnxruntime", "transformers")
    return {"python": platform.python_version()} | {name: version(name) for name in packages}
