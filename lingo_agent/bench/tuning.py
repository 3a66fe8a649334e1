"""No tuning, random search, guided search and the language model, by true SI-SDR against solver calls."""

from collections.abc import Mapping
from statistics import fmean

from lingo_agent.agent import Agent
from lingo_agent.bench.estimates import mean, rank_correlation
from lingo_agent.bench.output import Row, Section
from lingo_agent.bench.plan import Plan
from lingo_agent.bench.plots import chart
from lingo_agent.bench.traces import Trace, traces


def run(agent: Agent, plan: Plan) -> list[Section]:
    agents = {f"{search} search": agent.using(llm="none", search=search) for search in ("random", "guided")}
    agents["no tuning"] = agent.using(llm="none", rounds=0)
    return compare("tuning", agent, agents | ({"model": agent} if agent.model else {}), plan)


def compare(name: str, agent: Agent, agents: Mapping[str, Agent], plan: Plan) -> list[Section]:
    """The first of `agents` is the baseline."""
    calls, baseline = agent.settings.rounds + 1, next(iter(agents))
    results: list[Row] = []
    curves: list[Row] = []
    means: list[Row] = []
    blind: list[Row] = []
    details: list[Row] = []
    for suite in plan.suites:
        found = traces(agents, plan, suite, agent.settings.seed)
        for method, runs in found.items():
            key: Row = {"suite": suite, "method": method}
            results.append(key | _result(runs, found[baseline], calls))
            curves += [key | {"calls": n, "dB": mean(run.after(n) for run in runs)} for n in range(1, calls + 1)]
            means.append(key | {str(n): fmean(run.after(n) for run in runs) for n in range(1, calls + 1)})
            details += [key | row for run in runs for row in run.details()]
            if agents[method].settings.rounds:
                blind.append(key | _blind(runs, calls))
    model = f" The model is {agent.model_name}." if agent.model else ""
    note = (
        f"Mean SI-SDR of heart and lung over {plan.count} mixtures a suite, with 95% intervals, for solver "
        f"{agent.settings.solver}. The first call uses the defaults.{model} Differences are paired, against "
        f"{baseline} after all {calls} calls."
    )
    picture = chart(curves, "suite", "calls", ["dB"], "true SI-SDR of the kept step (dB)", series="method")
    tracking = "Its mean rank correlation with SI-SDR among one mixture's candidates, and what following it gained."
    return [
        Section(name, name.capitalize(), note, results, details),
        Section(f"{name}-calls", "By solver calls", "The best step so far by blind score.", means, curves, picture),
        Section(f"{name}-blind", "The blind score", tracking, blind),
    ]


def _result(runs: list[Trace], baseline: list[Trace], calls: int) -> Row:
    goals, half = [run.after(calls) for run in baseline], max(calls // 2, 1)
    matched = (n for n in range(1, calls + 1) if fmean(run.after(n) for run in runs) >= fmean(goals))
    proposers = [step.proposed_by for run in runs for step in run.steps if step.prompt]
    row: Row = {"dB": mean(run.after(calls) for run in runs)}
    for n in (half, calls):
        row[f"difference after {n}"] = mean(run.after(n) - goal for run, goal in zip(runs, goals, strict=True))
    row["calls to match"] = next(matched, "never")
    row["calls made"] = fmean(len(run.steps) for run in runs)
    row["seconds"] = fmean(run.seconds for run in runs)
    return row | ({"model's own share": proposers.count("llm") / len(proposers)} if proposers else {})


def _blind(runs: list[Trace], calls: int) -> Row:
    gains = [run.after(calls) - run.after(1) for run in runs]
    possible = fmean(max(true for _, true in run.candidates) - run.after(1) for run in runs)
    return {
        "rank correlation": mean(rank_correlation(run.candidates) for run in runs),
        "gain dB": mean(gains),
        "best candidate's gain dB": possible,
        "share won": fmean(gains) / possible if possible else None,
    }
