"""The three kinds of tool, and the hooks through which plugins offer them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, Literal

import pluggy
from numpy.random import Generator
from pydantic import BaseModel

from lingo_agent.findings import Evidence
from lingo_agent.recording import Recording, Separation

hookimpl = pluggy.HookimplMarker("lingo_agent")
hookspec = pluggy.HookspecMarker("lingo_agent")

type Results = Mapping[str, Any]
type Readers = Sequence[Callable[[], Recording]]  # each reads one file, so that a large folder need not fit in memory


class NoParameters(BaseModel, extra="forbid", frozen=True):
    """For a tool with nothing to set."""


@dataclass(frozen=True)
class Suggestion:
    """Parameter values that a solver thinks worth trying next, and why, in a few words."""

    parameters: Mapping[str, Any]
    reason: str


@dataclass(frozen=True)
class Tool:
    """Every field of `parameters` needs a default. The description defaults to the function's docstring."""

    name: str
    parameters: type[BaseModel]
    function: Callable[..., Any]
    _: KW_ONLY
    description: str = ""

    def __post_init__(self) -> None:
        if not self.description:
            first_paragraph = (self.function.__doc__ or self.name).split("\n\n")[0]
            object.__setattr__(self, "description", " ".join(first_paragraph.split()))

    @property
    def kind(self) -> str:
        return type(self).__name__.lower()


@dataclass(frozen=True)
class Solver(Tool):
    """`function(recording, parameters, rng)` gives heart and lung."""

    function: Callable[[Recording, Any, Generator], Separation]
    _: KW_ONLY
    # From 0 (never chosen by `auto`) to 1. `auto` starts with the highest and may switch to those within half of it.
    suits: Callable[[Recording], float] = lambda recording: 0.5
    # The parameters that the loop may change; None means all that have bounds or choices.
    tuned: Sequence[str] | None = None
    # Called in place of `function`, with the `state` of the solver's last separation.
    resume: Callable[[Recording, Any, Generator, Any], Separation] | None = None
    # From the best separation so far and its parameters, what to try next, most promising first.
    suggest: Callable[[Recording, Separation, Any], Sequence[Suggestion]] | None = None
    # The template that asks the model for this solver's parameters when no other solver is on offer.
    prompt: str = "propose"
    # For `lingo-agent fit`: learns from clean hearts and lungs, writes a file, and gives the parameters that use it.
    fit: Callable[[Readers, Readers, Path, Generator], Mapping[str, Any]] | None = None


@dataclass(frozen=True)
class Extractor(Tool):
    """`function(recording, separation, parameters, needed)` gives named results.

    `needed` holds the results of the extractors in `needs`, merged. Numbers from a `features` extractor reach the
    prompt at every step. A `findings` extractor runs once, on the kept separation; its `Finding`s reach the report.
    """

    function: Callable[[Recording, Separation, Any, Results], Results]
    _: KW_ONLY
    gives: Literal["features", "findings"] = "findings"
    needs: Sequence[str] = ()
    evidence: Mapping[str, Evidence] = field(default_factory=dict)


@dataclass(frozen=True)
class Evaluator(Tool):
    """`function(recording, separation, parameters, truth)` gives named scores, higher better; the first can steer.

    `truth` is None unless `needs_truth`.
    """

    function: Callable[[Recording, Separation, Any, Any], Mapping[str, float]]
    _: KW_ONLY
    needs_truth: bool = False


@hookspec
def lingo_solvers() -> list[Solver]:  # type: ignore[empty-body]
    """The solvers that a plugin offers."""


@hookspec
def lingo_extractors() -> list[Extractor]:  # type: ignore[empty-body]
    """The extractors that a plugin offers."""


@hookspec
def lingo_evaluators() -> list[Evaluator]:  # type: ignore[empty-body]
    """The evaluators that a plugin offers."""
