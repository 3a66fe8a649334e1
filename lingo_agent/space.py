"""The values that the loop may give a solver's parameters, read from its pydantic model."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from lingo_agent.tools import Solver

GRID_POINTS = 41


@dataclass(frozen=True)
class Axis:
    """One tunable parameter: a list of `choices`, or a number from `low` to `high`."""

    name: str
    description: str
    choices: tuple[Any, ...] = ()
    low: float = 0
    high: float = 0
    whole: bool = False

    def at(self, position: float) -> Any:
        """The value at a position from 0 to 1. Wide positive ranges are spaced by ratio."""
        position = min(max(position, 0), 1)
        if self.choices:
            return self.choices[min(int(position * len(self.choices)), len(self.choices) - 1)]
        value = self.low * (self.high / self.low) ** position if self._by_ratio else self.low + self._span * position
        return round(value) if self.whole else min(max(float(f"{value:.3g}"), self.low), self.high)

    def near(self, value: Any, reach: float, rng: Generator) -> Any:
        if self.choices or value is None:
            return self.at(rng.random())
        if self._by_ratio:
            return self.at(np.log(value / self.low) / np.log(self.high / self.low) + rng.normal(0, reach))
        return self.at((value - self.low) / self._span + rng.normal(0, reach))

    def schema(self, also: Iterable[Any]) -> dict[str, Any]:
        """Fractions come as a grid, plus `also`: llama.cpp cannot bound them, and small models ramble on digits."""
        if self.whole:
            return {"type": "integer", "minimum": self.low, "maximum": self.high}
        if self.choices:
            return {"enum": list(self.choices)}
        grid = {self.at(step / (GRID_POINTS - 1)) for step in range(GRID_POINTS)}
        return {"enum": [plain(value) for value in sorted(grid | {value for value in also if value is not None})]}

    @property
    def _span(self) -> float:
        return self.high - self.low

    @property
    def _by_ratio(self) -> bool:
        return self.low > 0 and self.high >= 8 * self.low


def plain(value: Any) -> Any:
    """50.0 as 50, which costs a model fewer tokens."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def axes(solver: Solver, pinned: Collection[str] = ()) -> list[Axis]:
    """The solver's parameters that have choices or two bounds, and that are neither pinned nor left out of `tuned`."""
    schema, found = solver.parameters.model_json_schema(), []
    for name, field in schema["properties"].items():
        if name in pinned or (solver.tuned is not None and name not in solver.tuned):
            continue
        description = field.get("description", "")
        field = field.get("anyOf", [field])[0]
        field = schema["$defs"][field["$ref"].rpartition("/")[2]] if "$ref" in field else field
        low, high = (field.get(end.lower(), field.get(f"exclusive{end}")) for end in ("Minimum", "Maximum"))
        if choices := (False, True) if field.get("type") == "boolean" else field.get("enum"):
            found.append(Axis(name, description, tuple(choices)))
        elif low is not None and high is not None and low < high:
            whole = field.get("type") == "integer"
            margin = 1 if whole else (high - low) / 100
            low, high = low + margin * ("minimum" not in field), high - margin * ("maximum" not in field)
            found.append(Axis(name, description, low=plain(low), high=plain(high), whole=whole))
    return found
