"""The tools that one set of settings selects, with their pinned parameters, and the guarded way to call them."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError

from lingo_agent.errors import LingoError, one_line, unknown
from lingo_agent.findings import Finding
from lingo_agent.recording import Recording, Separation
from lingo_agent.registry import Registry
from lingo_agent.settings import Settings
from lingo_agent.tools import Evaluator, Extractor, Results, Solver, Tool

log = logging.getLogger(__name__)


class Toolbox:
    """Every misspelt name and out-of-range value is refused on construction, before any audio is read."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.registry = settings, Registry(settings.plugins)
        for problem in self.registry.problems:
            log.warning(problem)
        self._pins: dict[str, dict[str, Any]] = {}  # by tool; "" stands for whichever solver runs
        for key, value in settings.parameters.items():
            tool, _, name = key.rpartition(".")
            self._pins.setdefault(tool, {})[name] = value
        for name in self._pins.keys() - {""}:
            self.parameters(self.registry.get(Tool, name))
        self.solvers = self._solvers()
        self.steer = self._steer()

    def _solvers(self) -> list[Solver]:
        if self.settings.solver != "auto":
            solver = self.registry.get(Solver, self.settings.solver)
            self.parameters(solver)
            return [solver]
        solvers, refusals = [], []
        for solver in self.registry.active(Solver):
            try:
                self.parameters(solver)
                solvers.append(solver)
            except LingoError as error:
                refusals.append((self._pins.get("", {}).keys() <= solver.parameters.model_fields.keys(), str(error)))
        if not solvers:
            raise LingoError(max(refusals, key=lambda refusal: refusal[0])[1])
        return solvers

    def _steer(self) -> Evaluator | None:
        if self.settings.steer == "auto":
            return next((tool for tool in self.registry.active(Evaluator) if not tool.needs_truth), None)
        evaluator = self.registry.get(Evaluator, self.settings.steer)
        if evaluator.needs_truth:
            raise LingoError(f"evaluator {evaluator.name} needs the true parts, which never reach the loop")
        return evaluator

    def pinned(self, tool: Tool) -> dict[str, Any]:
        shared = self._pins.get("", {}) if isinstance(tool, Solver) else {}
        return shared | self._pins.get(tool.name, {})

    def parameters(self, tool: Tool, proposed: Mapping[str, Any] | None = None) -> BaseModel:
        """The defaults, overridden by what is proposed, overridden by what is pinned."""
        values = {**(proposed or {}), **self.pinned(tool)}
        for name in values.keys() - tool.parameters.model_fields.keys():
            raise LingoError(f"{tool.kind} {tool.name}: {unknown('parameter', name, tool.parameters.model_fields)}")
        try:
            return tool.parameters(**values)
        except ValidationError as error:
            raise LingoError(f"{tool.kind} {tool.name}: {one_line(error)}") from None

    def suited(self, recording: Recording, notes: list[str]) -> list[Solver]:
        """The solvers on offer for a recording, best first."""
        if len(self.solvers) == 1:
            return self.solvers
        merit = {}
        for solver in self.solvers:
            with noting(notes), blamed(solver):
                merit[solver.name] = float(solver.suits(recording))
        ranked = sorted((tool for tool in self.solvers if tool.name in merit), key=lambda tool: -merit[tool.name])
        return [solver for solver in ranked if merit[solver.name] >= merit[ranked[0].name] / 2]

    def solve(self, solver: Solver, recording: Recording, parameters: BaseModel, state: Any = None) -> Separation:
        """Run a solver, or resume it from `state`. Any fault becomes a LingoError that names it."""
        rng = np.random.default_rng(self.settings.seed)
        with blamed(solver):
            if solver.resume and state is not None:
                return checked(solver.resume(recording, parameters, rng, state), recording)
            return checked(solver.function(recording, parameters, rng), recording)

    def features(self, recording: Recording, separation: Separation, notes: list[str]) -> dict[str, float]:
        results = self._extract("features", recording, separation, notes)
        items = (item for _, values in results for item in values.items())
        return {name: float(value) for name, value in items if isinstance(value, Real) and np.isfinite(float(value))}

    def findings(
        self, recording: Recording, separation: Separation, solver: str, notes: list[str]
    ) -> dict[str, Finding]:
        findings: dict[str, Finding] = {}
        for extractor, values in self._extract("findings", recording, separation, notes):
            for name, finding in values.items():
                if isinstance(finding, Finding) and name in findings:
                    notes.append(f"finding {name} of extractor {extractor.name} was left out: the name is taken")
                elif isinstance(finding, Finding):
                    evidence = extractor.evidence.get(name)
                    # An accuracy holds only for the thresholds that it was measured with.
                    accuracy = evidence.accuracy.get(solver) if evidence and not self.pinned(extractor) else None
                    tested = {"measured_on": evidence and evidence.measured_on, "accuracy": accuracy}
                    findings[name] = finding.model_copy(update=tested)
        return findings

    def _extract(
        self, gives: str, recording: Recording, separation: Separation, notes: list[str]
    ) -> list[tuple[Extractor, Results]]:
        done: dict[str, Results | None] = {}

        def results(extractor: Extractor) -> Results | None:
            if extractor.name not in done:
                done[extractor.name] = None  # stands if it fails, and ends a circle of needs
                with noting(notes), blamed(extractor):
                    needed: dict[str, Any] = {}
                    for name in extractor.needs:
                        if (values := results(self.registry.get(Extractor, name))) is None:
                            raise LingoError(f"it needs {name}, which gave no results")
                        needed |= values
                    parameters = self.parameters(extractor)
                    done[extractor.name] = dict(extractor.function(recording, separation, parameters, needed))
            return done[extractor.name]

        return [(tool, results(tool) or {}) for tool in self.registry.active(Extractor) if tool.gives == gives]

    def evaluate(
        self, evaluator: Evaluator, recording: Recording, separation: Separation, truth: Separation | None = None
    ) -> dict[str, float]:
        with blamed(evaluator):
            given = truth if evaluator.needs_truth else None
            scores = evaluator.function(recording, separation, self.parameters(evaluator), given)
            if not scores or not np.isfinite(list(scores.values())).all():
                raise LingoError("it returned no score, or NaN or infinity")
            return {name: float(value) for name, value in scores.items()}


def checked(separation: Separation, recording: Recording) -> Separation:
    """A solver's answer as read-only float32, if it is a valid one."""
    if not isinstance(separation, Separation):
        raise LingoError(f"it returned a {type(separation).__name__} in place of a Separation")
    if separation.rate != recording.rate:
        raise LingoError(f"it returned a rate of {separation.rate} Hz for a recording at {recording.rate} Hz")
    heart, lung = (np.asarray(part, np.float32).view() for part in (separation.heart, separation.lung))
    for name, part in (("heart", heart), ("lung", lung)):
        if part.shape != (recording.samples,):
            raise LingoError(f"its {name} has shape {part.shape}, not ({recording.samples},)")
        if not np.isfinite(part).all():
            raise LingoError(f"its {name} holds NaN or infinite values")
        part.flags.writeable = False
    return replace(separation, heart=heart, lung=lung)


@contextmanager
def blamed(tool: Tool) -> Iterator[None]:
    """Whatever goes wrong inside is reported under the tool's name."""
    try:
        yield
    except Exception as error:
        raise LingoError(f"{tool.kind} {tool.name} failed: {one_line(error)}") from error


@contextmanager
def noting(notes: list[str]) -> Iterator[None]:
    """The run goes on past a failure inside, which is logged and noted for the report once."""
    try:
        yield
    except LingoError as error:
        if str(error) not in notes:
            log.warning(error)
            notes.append(str(error))
