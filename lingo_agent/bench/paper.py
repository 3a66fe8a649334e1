"""The experiments of Torabi et al. (2025). Their solvers and parameters are named here as data."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

from lingo_agent.agent import Agent
from lingo_agent.bench.estimates import mean
from lingo_agent.bench.mixtures import MIXERS, MOST_CHANNELS, Case, Mixer, cases, gains
from lingo_agent.bench.output import Estimate, Row, Section
from lingo_agent.bench.plan import Plan
from lingo_agent.bench.plots import chart, sounds
from lingo_agent.bench.solvers import separated
from lingo_agent.dsp import snr
from lingo_agent.recording import Recording
from lingo_agent.simulator import RATE
from lingo_agent.tools import Evaluator

METHODS = ("standard", "alpha", "pl", "lingo")
LAYERED, TUNED = METHODS[2:], METHODS[3]
BSS_EVAL = "bss_eval"
ALPHAS, LAYERS = (-1, 0, 0.5, 1, 2, 10), (1, 2, 3, 4)
WEIGHTS = (0, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1)
NOISE_DB = -40  # without noise, a third channel could add nothing to two
ORGANS = ("heart", "lung")
SNR_COLUMNS = [f"{organ} dB" for organ in ORGANS]


def run(agent: Agent, plan: Plan) -> list[Section]:
    return [PARTS[name](agent, plan) for name in plan.chosen(list(PARTS))]


def table1(agent: Agent, plan: Plan) -> Section:
    rows: list[Row] = []
    details: list[Row] = []
    for method, alpha in product(LAYERED, ALPHAS):
        rows.append(row := {"solver": method, "alpha": f"{alpha:g}"})
        for layers in LAYERS:
            values = {"alpha": alpha, "layers": layers}
            pins = {f"{organ}_{name}": value for organ in ORGANS for name, value in values.items()}
            means = _snr(agent, plan, method, pins)
            details.append({"solver": method, **values, **means})
            row[f"{layers} deep"] = " / ".join(
                f"{cell.value:.1f}" for cell in means.values() if isinstance(cell, Estimate)
            )
    note = f"{_note('SNR', agent, plan)} Cells are heart / lung; their intervals are in the details file."
    return Section("paper-table1", "Table 1: alpha by layers", note, rows, details)


def fig3(agent: Agent, plan: Plan) -> Section:
    rows: list[Row] = [{"weight": f"{each:g}", **_snr(agent, plan, TUNED, {"weight": each})} for each in WEIGHTS]
    picture = chart(rows, None, "weight", SNR_COLUMNS, "SNR (dB)")
    return Section("paper-fig3", "Fig. 3: the penalty's weight", _note("SNR", agent, plan), rows, picture=picture)


def fig4(agent: Agent, plan: Plan) -> Section:
    rows: list[Row] = [
        {"channels": count, **_snr(agent, plan, TUNED, {}, partial(gains, channels=count, noise_db=NOISE_DB))}
        for count in range(2, MOST_CHANNELS + 1)
    ]
    note = f"{_note('SNR', agent, plan)} Each channel has its own noise at {NOISE_DB} dB."
    picture = chart(rows, None, "channels", SNR_COLUMNS, "SNR (dB)")
    return Section("paper-fig4", "Fig. 4: two to seven mixtures", note, rows, picture=picture)


def table2(agent: Agent, plan: Plan) -> Section:
    rows: list[Row] = []
    evaluator = agent.toolbox.registry.get(Evaluator, BSS_EVAL)
    for method in METHODS:
        pinned = agent.using(solver=method)
        scores = [
            pinned.toolbox.evaluate(
                evaluator, Recording.of(case.audio, RATE), separated(pinned, case, method == TUNED), case.truth
            )
            for case in _cases(agent, plan, method)
        ]
        for organ in ORGANS:
            means = {
                name: mean(each[f"{organ}_{name.lower()}_db"] for each in scores) for name in ("SDR", "SIR", "SAR")
            }
            rows.append({"solver": method, "sound": organ, **means})
    return Section("paper-table2", "Table 2: four methods", _note("BSS-eval", agent, plan), rows)


def fig5(agent: Agent, plan: Plan) -> Section:
    case = next(_cases(agent, plan, "fig5"))
    tuning = agent.using(solver=TUNED).tune(case.audio, RATE)
    untuned = {name: separated(agent.using(solver=name), case, tuned=False) for name in METHODS if name != TUNED}
    parts = {"truth": case.truth, **untuned, TUNED: tuning.separation}
    shown = {name: {"heart": part.heart, "lung": part.lung} for name, part in parts.items()}
    picture = sounds({"mixture": {"first channel": case.audio[:, 0]}, **shown})
    exchange = next(([step.prompt, step.reply] for step in tuning.steps if step.prompt and step.reply), [])
    note = f"{case.name}, in two channels." + " The model's first prompt and reply follow." * bool(exchange)
    return Section("paper-fig5", "Fig. 5: one mixture", note, picture=picture, quoted=exchange)


def _snr(agent: Agent, plan: Plan, method: str, pins: dict[str, Any], mixer: Mixer = MIXERS["pair"]) -> Row:
    pinned = agent.using(solver=method, parameters=agent.settings.parameters | pins)
    title = " ".join([method, *(f"{name}={value:g}" for name, value in pins.items())])
    scores = [case.scores(separated(pinned, case, method == TUNED), snr) for case in _cases(agent, plan, title, mixer)]
    return dict(zip(SNR_COLUMNS, map(mean, zip(*scores, strict=True)), strict=True))


def _cases(agent: Agent, plan: Plan, title: str, mixer: Mixer = MIXERS["pair"]) -> Iterator[Case]:
    return cases(plan, mixer, agent.settings.seed, title)


def _note(measure: str, agent: Agent, plan: Plan) -> str:
    tuner = agent.model_name or f"the {agent.settings.search} search"
    return f"{measure} in dB over {plan.count} gain mixtures, with 95% intervals. Only {TUNED} is tuned, by {tuner}."


PARTS: dict[str, Callable[[Agent, Plan], Section]] = {
    part.__name__: part for part in (table1, fig3, fig4, table2, fig5)
}
