"""One model of settings for Python, the command line and the config file."""

import re
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from lingo_agent import limits
from lingo_agent.errors import LingoError, one_line, unknown


class Checked(BaseModel, extra="forbid", frozen=True, allow_inf_nan=False):
    """Values from a user. Each description is also an option's help text."""

    @classmethod
    def of(cls, **values: Any) -> Self:
        """The values, or a LingoError that names the bad one."""
        for name in values.keys() - cls.model_fields.keys():
            raise LingoError(unknown("setting", name, cls.model_fields))
        try:
            return cls(**values)
        except ValidationError as error:
            raise LingoError(f"bad setting: {one_line(error)}") from None


class Settings(Checked, frozen=True):
    """Everything that `Agent` and `run` take."""

    solver: str = Field("auto", description="The solver to use; auto picks one and lets the loop switch.")
    parameters: dict[str, Any] = Field(
        {}, description="Pin a parameter: KEY for the solver, TOOL.KEY for any tool. The loop tunes the rest."
    )
    rounds: int = Field(6, ge=0, le=limits.MAX_ROUNDS, description="Most proposals to try; 0 turns tuning off.")
    patience: int = Field(2, ge=1, description="Stop after this many proposals in a row that gain nothing.")
    min_gain: float = Field(0.1, ge=0, description="A rise in score up to this counts as no gain for patience.")
    search: Literal["guided", "random"] = Field("guided", description="What proposes when llm is none.")
    steer: str = Field("auto", description="The evaluator that steers the loop; auto is the built-in blind score.")
    seed: int = Field(0, ge=0, lt=2**32, description="Seeds solvers, search and sampling.")
    plugins: list[str] = Field([], description="Outside tools to use: a tool's or package's name, or a .py file.")
    prompts: Path | None = Field(None, description="A folder of templates that replace the built-in ones.")

    llm: str = Field("auto", description="auto, none, llama2, a hub name, a folder, a .gguf file or a server's model.")
    llm_url: str | None = Field(None, description="An OpenAI-compatible server, such as http://127.0.0.1:11434/v1.")
    allow_remote: bool = Field(False, description="Allow an llm_url that is not on this machine.")
    llm_timeout_s: float = Field(120, gt=0, description="Longest wait for one reply.")
    max_tokens: int = Field(512, ge=1, le=4096, description="Longest reply.")
    temperature: float = Field(0.6, ge=0, le=2, description="Sampling temperature.")
    top_p: float = Field(0.9, gt=0, le=1, description="Nucleus sampling's share.")

    channels: list[int] | None = Field(None, min_length=1, description="Channels to analyse, counted from 1.")
    start: float = Field(0, ge=0, description="Analyse from this second.")
    end: float | None = Field(None, gt=0, description="Analyse up to this second.")
    heart: Path | None = Field(None, description="The true heart sound, to score the result against.")
    lung: Path | None = Field(None, description="The true lung sound, to score the result against.")

    out: Path | None = Field(None, description="The folder for a batch's results.")
    jobs: int = Field(1, ge=1, le=256, description="Recordings of a batch to work on at once.")
    scheduler: str | None = Field(None, description="The address of a Dask scheduler to run a batch on.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.end is not None and self.end <= self.start:
            raise ValueError(f"end ({self.end:g} s) must come after start ({self.start:g} s)")
        if self.channels and (min(self.channels) < 1 or len(set(self.channels)) < len(self.channels)):
            raise ValueError(f"channels {self.channels} must be counted from 1, each named once")
        if (self.heart is None) != (self.lung is None):
            raise ValueError("heart and lung must be given together")
        return self


BATCH_ONLY = {"out", "jobs", "scheduler"}  # these change no result


def found_in(folder: Path, value: Any) -> Any:
    """Text that names an existing path, counted from `folder`. Bare words and all other values stay as they are."""
    is_path = isinstance(value, str) and re.fullmatch(r".{0,200}[/\\.].{0,200}", value)
    return str(path) if is_path and (path := folder / Path(value).expanduser()).exists() else value
