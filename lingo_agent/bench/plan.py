"""What a benchmark takes besides the agent's settings. Each description is also the option's help text."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from lingo_agent import limits
from lingo_agent.errors import LingoError, unknown

Suite = Literal["one", "pair", "array"]
Seconds = Annotated[float, Field(ge=2, le=limits.MAX_SECONDS)]
Edge = Annotated[float, Field(ge=0, le=1000)]


class Plan(BaseModel, extra="forbid", frozen=True, allow_inf_nan=False):
    hearts: Path | None = Field(None, description="A folder of heart recordings; without it, the simulator.")
    lungs: Path | None = Field(None, description="A folder of lung recordings.")
    split: str | None = Field(None, description="Only rows with this `split` in the index.csv or the manifest.")
    count: int = Field(12, ge=2, le=100_000, description="Mixtures in each suite.")
    seconds: Seconds = Field(15, description="The longest that a mixture lasts.")
    high_pass: tuple[Edge, Edge] = Field((0, 0), description="Cut the heart and the lung sources below these Hz.")
    suites: list[Suite] = Field(["one", "pair", "array"], description="Which of one, pair and array to mix.")
    tuned: bool = Field(False, description="Run each solver through the loop.")
    only: list[str] = Field([], description="Only these solvers, tables and figures, or timed parts.")
    against: Path | None = Field(None, description="The prompt folder to compare with --prompts or the built-in one.")
    manifest: Path | None = Field(None, description="A CSV of recordings, with label columns named like findings.")
    lengths: list[Seconds] = Field([5, 60, 600], description="Seconds of audio to time.")
    through: list[Literal["python", "command"]] = Field(["python", "command"], description="How to call each part.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.hearts is None) != (self.lungs is None):
            raise ValueError("hearts and lungs must be given together")
        if self.split and not (self.hearts or self.manifest):
            raise ValueError("split needs hearts and lungs, or a manifest")
        return self

    def chosen(self, names: list[str]) -> list[str]:
        """Those of `names` that `only` leaves."""
        for name in self.only:
            if name not in names:
                raise LingoError(unknown("part", name, names))
        return [name for name in names if name in self.only or not self.only]
