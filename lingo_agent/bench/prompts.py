"""Two prompt folders, with the same model, recordings and seeds."""

from lingo_agent.agent import Agent
from lingo_agent.bench.output import Section
from lingo_agent.bench.plan import Plan
from lingo_agent.bench.tuning import compare
from lingo_agent.errors import LingoError


def run(agent: Agent, plan: Plan) -> list[Section]:
    if plan.against is None:
        raise LingoError("name the prompt folder to compare with --against")
    if agent.model is None:
        raise LingoError("prompts are read by a model only; choose one with --llm")
    first = f"A: {agent.settings.prompts or 'built-in'}"
    return compare("prompts", agent, {first: agent, f"B: {plan.against}": agent.using(prompts=plan.against)}, plan)
