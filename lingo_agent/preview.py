"""Renders prompts without a model, to show them or to check them."""

from collections.abc import Iterator
from contextlib import suppress

from lingo_agent import inputs
from lingo_agent.advice import SHOWN_STEPS, offers, proposal_question
from lingo_agent.agent import Agent
from lingo_agent.dsp import Array
from lingo_agent.errors import LingoError
from lingo_agent.inputs import Audio
from lingo_agent.llm import Question, weights
from lingo_agent.loop import Loop
from lingo_agent.prompts import Prompts
from lingo_agent.search import random_search
from lingo_agent.settings import Settings
from lingo_agent.simulator import RATE, simulate
from lingo_agent.summary import summary_question


def sample(channels: int = 1) -> tuple[Array, int]:
    return simulate(8, murmur="systolic", lung_sound="wheeze", channels=channels).audio, RATE


def questions(agent: Agent, audio: Audio, rate: float | None, rounds: int = 0) -> Iterator[Question]:
    """What the model would be asked after `rounds` of search: for a proposal, if any is left, and for a summary."""
    recording = inputs.read(audio, rate, agent.settings).recording
    loop = Loop(agent.using(rounds=rounds, patience=rounds + 1).toolbox, recording)
    loop.run(random_search)
    if offered := offers(loop):
        yield proposal_question(agent.prompts, loop, offered)
    yield summary_question(agent.prompts, agent.toolbox.findings(recording, loop.separation, loop.best.solver, []))


def faults(settings: Settings) -> list[str]:
    """Each names a template's file. Some show only in rendering, so each is rendered, with its longest history."""
    if found := Prompts(settings.prompts).faults():
        return found
    agent = Agent(**settings.model_dump() | {"llm": "none"})
    agents = [agent, *(agent.using(solver=tool.name) for tool in agent.toolbox.solvers if tool.prompt != "propose")]
    count, context = weights.token_counter(settings.llm)
    for each in agents:
        for rounds in (0, SHOWN_STEPS):
            try:
                for question in questions(each, *sample(_channels(each)), rounds):
                    if (tokens := count(question.text)) + settings.max_tokens > context:
                        room = f"the model has room for {context - settings.max_tokens} beside its reply"
                        found.append(f"{agent.prompts.paths[question.name]}: about {tokens} tokens, but {room}")
            except LingoError as error:
                found.append(str(error))
    return list({fault.partition(": ")[0]: fault for fault in found}.values())


def _channels(agent: Agent) -> int:
    """One, unless the solver refuses that."""
    with suppress(LingoError):
        agent.using(rounds=0).tune(*sample())
        return 1
    return 2
