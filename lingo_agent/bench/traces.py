"""Runs the loop while scoring each step against the truth, which the loop itself never sees."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

from lingo_agent.agent import Agent
from lingo_agent.bench.mixtures import MIXERS, Case, cases
from lingo_agent.bench.output import Row
from lingo_agent.bench.plan import Plan, Suite
from lingo_agent.record import Step
from lingo_agent.recording import Separation
from lingo_agent.simulator import RATE


@dataclass(frozen=True)
class Trace:
    """One recording's tuning. `true_db` has a mean SI-SDR for each step, or None where the solver failed."""

    mixture: str
    steps: list[Step]
    true_db: list[float | None]
    seconds: float
    stopped: str

    @property
    def candidates(self) -> list[tuple[float | None, float]]:
        """Blind and true score of each step that worked."""
        return [(step.score, true) for step, true in zip(self.steps, self.true_db, strict=True) if true is not None]

    def after(self, calls: int) -> float:
        """The true score of what the loop would keep if it ended after this many solver calls."""
        worked = sum(true is not None for true in self.true_db[:calls])
        first, *later = self.candidates[: max(worked, 1)]
        kept = first
        for blind, true in later:
            if blind is not None and kept[0] is not None and blind > kept[0]:
                kept = blind, true
        return kept[1]

    def details(self) -> list[Row]:
        return [
            {
                "mixture": self.mixture,
                "call": call,
                "proposed_by": step.proposed_by,
                "solver": step.solver,
                "parameters": str(step.parameters),
                "blind_score": step.score,
                "true_db": true,
                "stopped": self.stopped,
            }
            for call, (step, true) in enumerate(zip(self.steps, self.true_db, strict=True), 1)
        ]


def traces(agents: Mapping[str, Agent], plan: Plan, suite: Suite, seed: int) -> dict[str, list[Trace]]:
    """Every agent meets the same recordings with the same seeds. Each recording has a seed of its own."""
    found: dict[str, list[Trace]] = {name: [] for name in agents}
    for case in cases(plan, MIXERS[suite], seed, suite):
        for name, agent in agents.items():
            if not case.number:
                agent.using(rounds=0).tune(case.audio, RATE)  # loading the model and the solver is not timed
            found[name].append(_trace(agent.using(seed=(seed + case.number) % 2**32), case))
    return found


def _trace(agent: Agent, case: Case) -> Trace:
    separations: list[Separation] = []
    start = time.perf_counter()
    tuning = agent.tune(case.audio, RATE, observe=lambda step, separation: separations.append(separation))
    seconds, scores = time.perf_counter() - start, (fmean(case.scores(separation)) for separation in separations)
    true_db = [None if step.error else next(scores) for step in tuning.steps]
    return Trace(case.name, tuning.steps, true_db, seconds, tuning.stopped)
