"""Propose, solve, extract, evaluate, keep the best. True parts never enter this file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from lingo_agent.errors import LingoError
from lingo_agent.record import Step
from lingo_agent.recording import Recording, Separation
from lingo_agent.space import Axis, axes
from lingo_agent.toolbox import Toolbox, noting
from lingo_agent.tools import Solver


@dataclass(frozen=True)
class Proposal:
    """`parameters` are complete and valid. `exchange` holds the prompt, reply and templates of a model's turn."""

    solver: Solver
    parameters: dict[str, Any]
    by: Literal["default", "llm", "search"]
    reason: str = ""
    exchange: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Tuning:
    """The kept separation, every step, and why the loop ended."""

    separation: Separation
    steps: list[Step]
    stopped: str
    notes: list[str]


type Proposer = Callable[[Loop], Proposal | str]  # a string is the reason to stop
type Observer = Callable[[Step, Separation], None]


class Loop:
    """The state of tuning one recording. Constructing it runs the best-suited solver with its defaults."""

    best: Step
    separation: Separation

    def __init__(self, toolbox: Toolbox, recording: Recording, observe: Observer | None = None) -> None:
        self.toolbox, self.recording, self._observe = toolbox, recording, observe
        self.notes = list(toolbox.registry.problems)
        self.solvers = {solver.name: solver for solver in toolbox.suited(recording, self.notes)}
        self.steps: list[Step] = []
        self._states: dict[str, Any] = {}
        for solver in list(self.solvers.values()):
            if self._attempt(self.proposal(solver, {}, "default"), last_resort=len(self.solvers) == 1):
                return
            del self.solvers[solver.name]
        raise LingoError("; ".join(["no solver is installed that works", *self.notes]))

    @cached_property
    def axes(self) -> dict[str, list[Axis]]:
        return {name: axes(solver, self.toolbox.pinned(solver)) for name, solver in self.solvers.items()}

    def proposal(
        self, solver: Solver, values: Mapping[str, Any], by: Literal["default", "llm", "search"], reason: str = ""
    ) -> Proposal:
        """Complete `values` with defaults and pins. Raises LingoError if the solver would refuse them."""
        return Proposal(solver, self.toolbox.parameters(solver, values).model_dump(mode="json"), by, reason)

    def is_new(self, proposal: Proposal) -> bool:
        return all((step.solver, step.parameters) != (proposal.solver.name, proposal.parameters) for step in self.steps)

    def run(self, propose: Proposer) -> Tuning:
        stopped = self._tune(propose)
        steps = [step.model_copy(update={"kept": step is self.best}) for step in self.steps]
        return Tuning(self.separation, steps, stopped, self.notes)

    def _tune(self, propose: Proposer) -> str:
        settings, fruitless = self.toolbox.settings, 0
        for _ in range(settings.rounds):
            if (before := self.best.score) is None:
                return "there was no score to steer by"
            if fruitless == settings.patience:
                return f"{fruitless} proposals in a row gained nothing"
            if isinstance(proposal := propose(self), str):
                return proposal
            self._attempt(proposal)
            fruitless = 0 if self.best.score > before + settings.min_gain else fruitless + 1  # type: ignore[operator]
        return f"all {settings.rounds} rounds were used" if settings.rounds else "tuning was off"

    def _attempt(self, proposal: Proposal, *, last_resort: bool = False) -> bool:
        """Add a step, and say whether it is the best so far."""
        toolbox, solver = self.toolbox, proposal.solver
        step = Step(proposed_by=proposal.by, solver=solver.name, parameters=proposal.parameters, **proposal.exchange)
        try:
            parameters = toolbox.parameters(solver, proposal.parameters)
            separation = toolbox.solve(solver, self.recording, parameters, self._states.get(solver.name))
        except LingoError as error:
            if last_resort:
                raise
            self.steps.append(step.model_copy(update={"error": str(error)}))
            with noting(self.notes):
                raise
            return False
        self._states[solver.name], score = separation.state, None
        if toolbox.steer:
            with noting(self.notes):
                score = next(iter(toolbox.evaluate(toolbox.steer, self.recording, separation).values()))
        features = toolbox.features(self.recording, separation, self.notes)
        self.steps.append(step := step.model_copy(update={"score": score, "features": features}))
        if self._observe:
            self._observe(step, separation)
        if proposal.by != "default" and (score is None or self.best.score is None or score <= self.best.score):
            return False
        self.best, self.separation = step, separation
        return True
