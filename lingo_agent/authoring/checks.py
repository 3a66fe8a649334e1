"""One set of checks for every tool, built in or not."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from lingo_agent.authoring.trials import Answer, Fault, Trial, answer, difference, valid_separation
from lingo_agent.errors import LingoError, one_line, unknown
from lingo_agent.registry import Registry
from lingo_agent.space import axes
from lingo_agent.tools import Solver, Tool

AWKWARD: dict[str, dict[str, Any]] = {
    "two channels": {"channels": 2, "seconds": 3},
    "five channels": {"channels": 5, "seconds": 2},
    "1 s": {"seconds": 1},
    "a rate of 1 kHz": {"rate": 1000, "seconds": 3},
    "a rate of 22.05 kHz": {"rate": 22050, "seconds": 2.003},
    "a click": {"sound": "click", "seconds": 2},
    "a pure tone": {"sound": "tone", "seconds": 2},
}
GAINS = (2**-14, 2**15)  # powers of two change no rounding, so any difference comes from the level itself


def check_tool(tool: Tool, registry: Registry | None = None) -> None:
    """Raise a LingoError that lists the checks that the tool fails. `registry` holds the extractors that it needs."""
    if failed := [f"{name}: {fault}" for name, fault in verdicts(tool, registry or Registry()) if fault]:
        raise LingoError(f"{tool.kind} {tool.name} fails {'; '.join(failed)}")


def check_plugin(name: str | Path) -> None:
    """`check_tool` for every tool of a plugin, named by a tool's name, its package or its .py file."""
    registry, tools = tools_of(str(name))
    for tool in tools:
        check_tool(tool, registry)


def tools_of(name: str) -> tuple[Registry, list[Tool]]:
    """The tools that a name stands for. A plugin of that name that was left out, wholly or in part, is an error."""
    everything = Registry([name] if name.endswith(".py") else [])
    if problems := [problem for problem in everything.problems if f"plugin {name} " in problem]:
        raise LingoError("; ".join(problems))
    if Path(name, "pyproject.toml").is_file() and name not in {*everything.tools, *everything.origins.values()}:
        raise LingoError(f"{name} is not installed; run pip install -e {Path(name).absolute()}, or name its .py file")
    registry, default = Registry([name]), {tool.name for tool in Registry().active(Tool)}
    named = [tool for tool in registry.active(Tool) if tool.name not in default]
    named = named or [tool for tool in registry.all(Tool) if name in (tool.name, registry.origins[tool.name])]
    if not named:  # a package whose every plugin was left out
        raise LingoError("; ".join([f"{name} offers no tool", *registry.problems]))
    return registry, named


def verdicts(tool: Tool, registry: Registry) -> Iterator[tuple[str, str | None]]:
    """Each check's name, with the fault if it fails. The rest are left out if the first does."""
    examined = _Examined(tool, registry)
    checks: dict[str, Callable[[], object]] = {
        "shapes and finite values": lambda: examined.usual,
        "input untouched": examined.input_untouched,
        "same seed, same answer": examined.same_answer,
        "level independence": examined.level_independence,
        "awkward recordings": examined.awkward_recordings,
        "parameters at their bounds": examined.bounds,
    }
    if isinstance(tool, Solver):
        checks["suits, tuned and suggest"] = lambda: examined.advice(tool)
    for number, (name, check) in enumerate(checks.items()):
        try:
            check()
        except Exception as error:
            yield name, str(error) if isinstance(error, Fault) else one_line(error)
            if number == 0:
                return
        else:
            yield name, None


class _Examined:
    """Each check raises Fault."""

    def __init__(self, tool: Tool, registry: Registry) -> None:
        self.tool, self.registry, self.channels = tool, registry, 1

    def _answer(self, trial: Trial, on: str, **parameters: Any) -> Answer:
        try:
            return answer(self.tool, trial, self.tool.parameters(**parameters), self.registry)
        except LingoError:
            raise
        except (Exception, SystemExit) as error:
            text = str(error) if isinstance(error, Fault) else one_line(error)
            raise Fault(f"{on}, {text}{'; inputs must stay untouched' if 'read-only' in text else ''}") from error

    @cached_property
    def usual(self) -> Answer:
        """The answer to an ordinary recording, of as few channels as the tool accepts."""
        while True:
            try:
                return self._answer(Trial.of(channels=self.channels), f"on {self.channels} channel(s)")
            except LingoError:
                if self.channels >= 4:
                    raise
                self.channels *= 2

    def input_untouched(self) -> None:
        trial = Trial.of(3, channels=self.channels)
        before = [array.copy() for array in trial.arrays()]
        self._answer(trial, "on 3 s")
        if not all(map(np.array_equal, before, trial.arrays(), strict=True)):
            raise Fault("it changed an array that it was given; work on a copy")

    def same_answer(self) -> None:
        if part := difference(self.usual, self._answer(Trial.of(channels=self.channels), "on a second call"), 1e-6):
            raise Fault(f"{part} differs between two calls; draw random numbers only from `rng`, and keep no state")

    def level_independence(self) -> None:
        for gain in GAINS:
            scaled = self._answer(Trial.of(channels=self.channels, gain=gain), f"at {gain:g} times the level")
            if part := difference(self.usual, scaled, 1e-2):
                raise Fault(f"{part} changes at {gain:g} times the level; work relative to `recording.level`")

    def awkward_recordings(self) -> None:
        for name, how in AWKWARD.items():
            with suppress(LingoError):
                self._answer(partial(Trial.of, channels=self.channels)(**how), f"on {name}")

    def bounds(self) -> None:
        for name, value in _bounds(self.tool):
            try:
                self.tool.parameters(**{name: value})
            except ValidationError:  # a rule between parameters forbids it
                continue
            with suppress(LingoError):
                self._answer(Trial.of(3, channels=self.channels), f"with {name}={value}", **{name: value})

    def advice(self, solver: Solver) -> None:
        recording, defaults = Trial.of(3, channels=self.channels).recording, solver.parameters()
        if not 0 <= (merit := solver.suits(recording)) <= 1:
            raise Fault(f"`suits` gave {merit}, not a number from 0 to 1")
        for name in set(solver.tuned or ()) - solver.parameters.model_fields.keys():
            raise Fault(f"`tuned` has an {unknown('parameter', name, solver.parameters.model_fields)}")
        if solver.suggest:
            separation = valid_separation(solver.function(recording, defaults, np.random.default_rng(0)), recording)
            for suggestion in solver.suggest(recording, separation, defaults):
                solver.parameters(**defaults.model_dump() | dict(suggestion.parameters))


def _bounds(tool: Tool) -> list[tuple[str, Any]]:
    """Every choice and every bound that is not the default."""
    fields = tool.parameters.model_fields
    every_axis = axes(Solver(tool.name, tool.parameters, tool.function))
    values = [(axis.name, value) for axis in every_axis for value in axis.choices or (axis.low, axis.high)]
    rules = [(name, rule) for name, field in fields.items() for rule in field.metadata]  # these may have one bound only
    values += [(name, getattr(rule, end)) for name, rule in rules for end in ("ge", "le") if hasattr(rule, end)]
    return [(name, value) for name, value in dict.fromkeys(values) if value != fields[name].default]
