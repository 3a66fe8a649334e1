"""Run the agent on a simulated recording, and score it against the true heart and lung."""

import argparse
from pathlib import Path

from lingo_agent.cli.options import add_json, add_settings, settings_from
from lingo_agent.cli.printing import save_and_print
from lingo_agent.settings import Settings

NOT_FOR_A_SIMULATION = {"channels", "start", "end", "heart", "lung", "jobs", "scheduler"}
FOLDER = Path("out", "demo")


def configure(parser: argparse.ArgumentParser) -> None:
    add_json(parser, "the report")
    add_settings(parser, [name for name in Settings.model_fields if name not in NOT_FOR_A_SIMULATION])


def execute(args: argparse.Namespace) -> int:
    from lingo_agent.agent import Agent
    from lingo_agent.report.folder import prepare
    from lingo_agent.simulator import simulate

    agent = Agent(**settings_from(args))
    folder = prepare(agent.settings.out or FOLDER)
    simulation = simulate(murmur="systolic", lung_sound="wheeze")
    result = agent.run(simulation.audio, simulation.rate, truth=(simulation.heart, simulation.lung))
    save_and_print(result, folder, args.json)
    return 0
