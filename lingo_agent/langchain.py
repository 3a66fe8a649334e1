"""The tools as LangChain tools, for users' own agents."""

import hashlib
from numbers import Real
from pathlib import Path
from typing import Any, Literal

from langchain_core.tools import BaseTool, StructuredTool, ToolException
from pydantic import BaseModel, Field, create_model

from lingo_agent import inputs
from lingo_agent.agent import Agent
from lingo_agent.authoring.alone import needs_of
from lingo_agent.errors import LingoError, one_line
from lingo_agent.findings import Finding
from lingo_agent.record import DISCLAIMER
from lingo_agent.toolbox import blamed
from lingo_agent.tools import Evaluator, Extractor, Solver, Tool

PURPOSE = {
    "solver": "Separates a chest recording into heart and lung, and gives the findings.",
    "extractor": "Measures the separated sounds of a chest recording.",
    "evaluator": "Scores a separation of a chest recording; higher is better.",
}


def langchain_tools(**settings: Any) -> list[BaseTool]:
    """One tool for each active solver, extractor and evaluator. It takes every setting; no model is loaded.

    Each takes a `file` and the tool's `parameters`. With `out`, a solver's results are saved under that folder.
    """
    agent = Agent(**settings | {"llm": "none", "rounds": 0})
    named = [*agent.toolbox.registry.active(Tool), *agent.toolbox.solvers, *filter(None, [agent.toolbox.steer])]
    tools = list({tool.name: tool for tool in named}.values())
    solvers = tuple(dict.fromkeys([agent.settings.solver, *(tool.name for tool in tools if isinstance(tool, Solver))]))
    return [_wrapped(tool, agent, solvers) for tool in tools]


def _wrapped(tool: Tool, agent: Agent, solvers: tuple[str, ...]) -> BaseTool:
    fields: dict[str, Any] = {"file": (str, Field(description="The path of the recording."))}
    if tool.parameters.model_fields:
        fields["parameters"] = (tool.parameters, Field(default_factory=tool.parameters))
    if not isinstance(tool, Solver):
        fields["solver"] = (Literal[solvers], Field(solvers[0], description="The solver that separates it first."))
    if isinstance(tool, Evaluator) and tool.needs_truth:
        fields |= {part: (str, Field(description=f"The path of the true {part} sound.")) for part in ("heart", "lung")}

    def call(file: str, parameters: BaseModel | None = None, **changes: Any) -> dict[str, Any]:
        given = parameters.model_dump(exclude_unset=True) if parameters else {}
        pins = {f"{tool.name}.{key}": value for key, value in given.items()} | agent.settings.parameters
        try:
            if isinstance(tool, Solver):
                return _solved(agent.using(solver=tool.name, parameters=pins), file)
            return _measured(tool, agent.using(parameters=pins, **changes), file)
        except LingoError as error:
            raise ToolException(str(error)) from error

    return StructuredTool(
        name=tool.name,
        description=f"{PURPOSE[tool.kind]} {tool.description}",
        args_schema=create_model(tool.name, **fields),
        func=call,
        handle_tool_error=True,
        handle_validation_error=one_line,
    )


def _solved(agent: Agent, file: str) -> dict[str, Any]:
    result, settings = agent.run(file), agent.settings
    found = {name: _brief(finding) for name, finding in result.findings.items()}
    answer = {"findings": found, "scores": result.scores, "notes": result.report.notes, "disclaimer": DISCLAIMER}
    if settings.out:
        key = hashlib.sha256((result.report.source.sha256 + settings.model_dump_json()).encode()).hexdigest()[:8]
        answer["folder"] = str(result.save(settings.out / f"{Path(file).stem[:40]}-{settings.solver}-{key}"))
    return answer


def _measured(tool: Tool, agent: Agent, file: str) -> dict[str, Any]:
    toolbox, sounding = agent.toolbox, inputs.read(file, None, agent.settings)
    recording, solver = sounding.recording, toolbox.suited(sounding.recording, [])[0]
    separation = toolbox.solve(solver, recording, toolbox.parameters(solver))
    if isinstance(tool, Evaluator) and tool.needs_truth:
        return toolbox.evaluate(tool, sounding.whole, sounding.padded(separation), agent.true_parts(sounding))
    if isinstance(tool, Evaluator):
        return toolbox.evaluate(tool, recording, separation)
    assert isinstance(tool, Extractor)
    with blamed(tool):
        needed = needs_of(tool, toolbox.registry, recording, separation)
        results = tool.function(recording, separation, toolbox.parameters(tool), needed)
    return {
        name: _brief(value) if isinstance(value, Finding) else float(value)
        for name, value in results.items()
        if isinstance(value, Finding | Real)
    }


def _brief(finding: Finding) -> dict[str, Any]:
    """Events are counted, not listed: a long recording's would fill a model's context."""
    return finding.model_dump(exclude={"events"}, exclude_defaults=True) | {"events": len(finding.events)}
