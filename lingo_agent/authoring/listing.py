"""Describes tools for `plugins list`."""

import textwrap
from typing import Any

from lingo_agent.registry import Registry
from lingo_agent.space import axes, plain
from lingo_agent.tools import Solver, Tool

WIDTH = 110


def described(registry: Registry) -> list[dict[str, Any]]:
    """Each tool with its origin, and with the JSON schema of its parameters."""
    active = {tool.name for tool in registry.active(Tool)}
    return [
        {
            "name": tool.name,
            "kind": tool.kind,
            "origin": registry.origins[tool.name],
            "active": tool.name in active,
            "description": tool.description,
            "parameters": tool.parameters.model_json_schema(),
        }
        for tool in registry.all(Tool)
    ]


def as_lines(registry: Registry) -> list[str]:
    lines, active = [], {tool.name for tool in registry.active(Tool)}
    for tool in sorted(registry.all(Tool), key=lambda tool: tool.kind, reverse=True):
        use = "" if tool.name in active else "; used only when named"
        lines += [f"{tool.name} ({tool.kind} from {registry.origins[tool.name]}{use})", _wrapped(tool.description, 2)]
        ranges = {
            axis.name: f" [{', '.join(map(str, axis.choices)) or f'{axis.low} to {axis.high}'}]"
            for axis in axes(Solver(tool.name, tool.parameters, tool.function))
        }
        defaults = tool.parameters().model_dump(mode="json")
        for name, field in tool.parameters.model_fields.items():
            lines.append(_wrapped(f"{name}={plain(defaults[name])}{ranges.get(name, '')} {field.description or ''}", 4))
        lines.append("")
    return lines


def _wrapped(text: str, indent: int) -> str:
    return textwrap.fill(text, WIDTH, initial_indent=" " * indent, subsequent_indent=" " * (2 * indent - 2))
