"""Every installed solver on the same mixtures."""

import time
from dataclasses import asdict, dataclass
from statistics import fmean

from lingo_agent.agent import Agent
from lingo_agent.bench.estimates import mean, rank_correlation
from lingo_agent.bench.mixtures import MIXERS, Case, cases
from lingo_agent.bench.output import Row, Section
from lingo_agent.bench.plan import Plan
from lingo_agent.bench.plots import chart
from lingo_agent.dsp import LIMIT_DB
from lingo_agent.errors import LingoError
from lingo_agent.recording import Recording, Separation
from lingo_agent.simulator import RATE
from lingo_agent.toolbox import noting
from lingo_agent.tools import Solver

UNSEPARATED = "(unseparated)"


@dataclass(frozen=True)
class Trial:
    heart_db: float
    lung_db: float
    swapped: bool = False
    seconds: float | None = None
    blind_score: float | None = None
    error: str | None = None

    @property
    def mean_db(self) -> float:
        return (self.heart_db + self.lung_db) / 2


def run(agent: Agent, plan: Plan) -> list[Section]:
    names = plan.chosen(["auto", *(solver.name for solver in agent.toolbox.registry.all(Solver))])
    agents = {name: agent.using(solver=name) for name in names}
    rows: list[Row] = []
    details: list[Row] = []
    agreement: list[Row] = []
    for suite in plan.suites:
        trials: dict[str, list[Trial]] = {name: [] for name in [UNSEPARATED, *agents]}
        for case in cases(plan, MIXERS[suite], agent.settings.seed, suite):
            for name in trials:
                if not case.number:
                    _trial(agents.get(name), case, tuned=False)  # imports and compilation are not timed
                trials[name].append(trial := _trial(agents.get(name), case, plan.tuned))
                details.append({"suite": suite, "mixture": case.name, "solver": name, **asdict(trial)})
        ranked = sorted(trials, key=lambda name: -sum(trial.mean_db for trial in trials[name]))
        rows += [{"suite": suite, "solver": name, **_summary(trials[name])} for name in ranked]
        by_case = zip(*(trials[name] for name in agents if name != "auto"), strict=True)
        correlations = (rank_correlation((each.blind_score, each.mean_db) for each in case) for case in by_case)
        agreement.append({"suite": suite, "rank correlation": mean(correlations)})
    how = "tuned by the loop" if plan.tuned else "untuned"
    note = f"SI-SDR over {plan.count} mixtures a suite, {how}, with 95% intervals. A failure scores {-LIMIT_DB:g} dB."
    picture = chart(rows, "suite", "solver", ["heart dB", "lung dB"], "SI-SDR (dB)")
    return [
        Section("solvers", "Solvers", note, rows, details, picture),
        Section(
            "solvers-blind", "The blind score", "How it ranks the solvers on one mixture, against SI-SDR.", agreement
        ),
    ]


def separated(agent: Agent, case: Case, tuned: bool) -> Separation:
    """Through the loop, or by one solver call."""
    if tuned:
        return agent.tune(case.audio, RATE).separation
    toolbox, recording = agent.toolbox, Recording.of(case.audio, RATE)
    solver = toolbox.suited(recording, [])[0]
    return toolbox.solve(solver, recording, toolbox.parameters(solver))


def _trial(agent: Agent | None, case: Case, tuned: bool) -> Trial:
    if agent is None:
        return Trial(*case.scores(Separation(case.audio[:, 0], case.audio[:, 0], RATE)))
    start = time.perf_counter()
    try:
        found = separated(agent, case, tuned)
    except LingoError as error:
        return Trial(-LIMIT_DB, -LIMIT_DB, error=str(error))
    seconds, blind_score = time.perf_counter() - start, None
    if steer := agent.toolbox.steer:
        with noting([]):
            blind_score = next(iter(agent.toolbox.evaluate(steer, Recording.of(case.audio, RATE), found).values()))
    scores, swapped = case.scores(found), case.scores(Separation(found.lung, found.heart, RATE))
    return Trial(*scores, sum(swapped) > sum(scores), seconds, blind_score)


def _summary(trials: list[Trial]) -> Row:
    errors = [trial.error for trial in trials if trial.error]
    times = [trial.seconds for trial in trials if trial.seconds is not None]
    scored = trials if len(errors) < len(trials) else []  # a solver that refuses a whole suite is not for it
    return {
        "heart dB": mean(trial.heart_db for trial in scored),
        "lung dB": mean(trial.lung_db for trial in scored),
        "swapped": sum(trial.swapped for trial in trials),
        "seconds": fmean(times) if times else None,
        **({"failed": len(errors), "first error": errors[0]} if errors else {}),
    }
