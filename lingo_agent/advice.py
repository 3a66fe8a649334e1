"""Proposals from the language model."""

import json
from dataclasses import replace
from itertools import islice
from typing import Any

from lingo_agent.errors import LingoError
from lingo_agent.llm import LanguageModel, Question
from lingo_agent.loop import Loop, Proposal
from lingo_agent.prompts import Prompts
from lingo_agent.search import EXHAUSTED, candidates
from lingo_agent.space import plain
from lingo_agent.toolbox import noting
from lingo_agent.tools import Solver

SHOWN_CANDIDATES = 3
SHOWN_STEPS = 12  # keeps the prompt inside Llama-2's context however many rounds there are


def advice(model: LanguageModel, prompts: Prompts, loop: Loop) -> Proposal | str:
    """The model's proposal. If it repeats a step, the search's takes its place, so that nothing is solved twice."""
    if not (offered := offers(loop)):
        return EXHAUSTED
    question = proposal_question(prompts, loop, offered)
    with noting(loop.notes):
        reply, proposal = model.ask(question, lambda answer: _read(loop, answer), loop.toolbox.settings)
        if proposal is None:
            return "the model chose to stop"
        exchange = {"prompt": question.text, "reply": reply, "templates": question.templates}
        return replace(proposal if loop.is_new(proposal) else offered[0], exchange=exchange)
    return "the model failed, so the best result so far was kept"


def offers(loop: Loop) -> list[Proposal]:
    return list(islice(candidates(loop), SHOWN_CANDIDATES))


def proposal_question(prompts: Prompts, loop: Loop, offered: list[Proposal]) -> Question:
    def shown(solver: str, parameters: dict[str, Any], **more: Any) -> dict[str, Any]:
        tuned = {axis.name: plain(parameters[axis.name]) for axis in loop.axes[solver]}
        base = _base(loop, loop.solvers[solver])
        changes = {name: value for name, value in tuned.items() if value != base[name]}
        answer = json.dumps({"solver": solver, "parameters": changes})
        return {"solver": solver, "parameters": tuned, "answer": answer, **more}

    steps = [step for step in loop.steps if step.solver in loop.solvers][-SHOWN_STEPS:]
    history = [shown(step.solver, step.parameters, score=step.score, features=step.features) for step in steps]
    best = shown(loop.best.solver, loop.best.parameters, score=loop.best.score)
    options = [shown(option.solver.name, option.parameters, reason=option.reason) for option in offered]
    variables = {
        "recording": {"seconds": loop.recording.seconds, "channels": loop.recording.channels},
        "solvers": [
            {"name": name, "description": solver.description, "parameters": loop.axes[name]}
            for name, solver in loop.solvers.items()
        ],
        "history": history,
        "best": best,
        "features": loop.best.features,
        "candidates": options,
        "may_stop": _may_stop(loop),
    }
    template = loop.solvers[loop.best.solver].prompt if len(loop.solvers) == 1 else "propose"
    return prompts.question(template, variables, _schema(loop, [best, *options]))


def _base(loop: Loop, solver: Solver) -> dict[str, Any]:
    """What a parameter is when an answer leaves it out. Naming only changes keeps prompts and answers short."""
    return loop.best.parameters if solver.name == loop.best.solver else loop.proposal(solver, {}, "llm").parameters


def _may_stop(loop: Loop) -> bool:
    return loop.steps[-1].proposed_by != "default"


def _schema(loop: Loop, known: list[dict[str, Any]]) -> dict[str, Any]:
    answers = []
    for name, axes in loop.axes.items():
        values = [entry["parameters"] for entry in known if entry["solver"] == name]
        parameters = {axis.name: axis.schema(value[axis.name] for value in values) for axis in axes}
        answers.append(
            object_schema({"solver": {"const": name}, "parameters": object_schema(parameters) | {"required": []}})
        )
    return {"anyOf": answers + [object_schema({"stop": {"const": True}})] * _may_stop(loop)}


def object_schema(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _read(loop: Loop, answer: dict[str, Any]) -> Proposal | None:
    """Checked again here, because a server may ignore the schema."""
    if answer.get("stop") is True and _may_stop(loop):
        return None
    solver, values = loop.solvers.get(str(answer.get("solver"))), answer.get("parameters")
    if solver is None or not isinstance(values, dict):
        raise LingoError("the reply names no solver on offer with its parameters")
    return loop.proposal(solver, _base(loop, solver) | values, "llm")
