"""Measure solvers, tuning, prompts, findings or speed, and reproduce the LingoNMF paper.

Mixtures are built from --hearts and --lungs, or from the simulator. Tables go to stdout, and with the plots to --out.
Only tuning and prompts use a language model unless --llm names one.
"""

import argparse
import logging
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from lingo_agent import limits
from lingo_agent.bench.plan import Plan
from lingo_agent.cli.options import add_settings, settings_from
from lingo_agent.errors import LingoError, one_line
from lingo_agent.settings import Settings


class Experiment(NamedTuple):
    """A module of lingo_agent.bench with `run(agent, plan)`."""

    takes: set[str]  # options of Plan, and settings
    defaults: dict[str, Any]


ALWAYS = {"seed", "plugins", "out"}
BATCH = {"channels", "start", "end", "jobs", "scheduler"}
LOOP = set(Settings.model_fields) - BATCH - {"heart", "lung"}
MIXTURES = {"hearts", "lungs", "split", "count", "seconds", "high_pass"}
NO_MODEL, EIGHT_CALLS = {"llm": "none"}, {"rounds": 7, "patience": limits.MAX_ROUNDS}
EXPERIMENTS = {
    "solvers": Experiment(MIXTURES | LOOP - {"solver"} | {"suites", "tuned", "only"}, NO_MODEL),
    "paper": Experiment(MIXTURES | LOOP - {"solver"} | {"only"}, NO_MODEL),
    "tuning": Experiment(MIXTURES | LOOP - {"search"} | {"suites"}, EIGHT_CALLS),
    "prompts": Experiment(MIXTURES | LOOP - {"search"} | {"suites", "against"}, EIGHT_CALLS),
    "findings": Experiment(LOOP | BATCH | {"manifest", "split"}, NO_MODEL),
    "speed": Experiment(ALWAYS | {"only", "lengths", "through"}, NO_MODEL),
}
LISTS = ("high_pass", "suites", "only", "lengths", "through")
METAVARS = dict.fromkeys(("hearts", "lungs", "against"), "DIR") | {"manifest": "FILE", "high_pass": "HEART,LUNG"}
log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("experiment", nargs="?", choices=EXPERIMENTS, default="solvers", help="(default: solvers)")
    for name, field in Plan.model_fields.items():
        users = ", ".join(key for key, experiment in EXPERIMENTS.items() if name in experiment.takes)
        default = ",".join(map(str, field.default)) if name in LISTS else field.default
        text = f"{field.description} For {users}." + (f" (default: {default})" if default else "")
        form: dict[str, Any] = {"metavar": METAVARS.get(name, "A,B,..." if name in LISTS else None)}
        if name in LISTS:
            form["type"] = lambda text: [word.strip() for word in text.split(",")]
        form = {"action": "store_true"} if field.annotation is bool else form
        parser.add_argument(_flag(name), default=argparse.SUPPRESS, help=text, **form)
    add_settings(parser, [name for name in Settings.model_fields if name in LOOP | BATCH])


def execute(args: argparse.Namespace) -> int:
    experiment, given = EXPERIMENTS[args.experiment], vars(args)
    for name in (given.keys() & {*Plan.model_fields, *Settings.model_fields}) - experiment.takes:
        raise LingoError(f"bench {args.experiment} has no use for {_flag(name)}; see --help")
    try:
        plan = Plan(**{name: given[name] for name in Plan.model_fields if name in given})
    except ValidationError as error:
        raise LingoError(f"bad option: {one_line(error)}") from None
    settings = {name: value for name, value in settings_from(args).items() if name in experiment.takes}
    out = settings.setdefault("out", Path("out", "bench"))

    from lingo_agent.agent import Agent
    from lingo_agent.bench.output import markdown, save
    from lingo_agent.report.folder import prepare

    agent, page = Agent(**experiment.defaults | settings), out / f"{args.experiment}.md"
    prepare(out, [page.name])
    sections = import_module(f"lingo_agent.bench.{args.experiment}").run(agent, plan)
    print(markdown(sections), end="", flush=True)
    save(sections, page)
    log.info("The tables and plots are in %s", page)
    return 0


def _flag(name: str) -> str:
    return "--set" if name == "parameters" else f"--{name.replace('_', '-')}"
