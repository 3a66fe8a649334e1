"""The stored form of a run: report.json and the lines of trace.jsonl."""

from typing import Any, Literal

from pydantic import BaseModel

from lingo_agent.findings import Finding

FORMAT = 1
DISCLAIMER = "This is research software, not a medical device. This report is no diagnosis."


class Step(BaseModel, frozen=True):
    """One solver call. Exactly one step of a run is `kept`; one that failed has an `error` and no score."""

    proposed_by: Literal["default", "llm", "search"]
    solver: str
    parameters: dict[str, Any]
    score: float | None = None
    kept: bool = False
    prompt: str | None = None
    reply: str | None = None
    templates: dict[str, str] = {}  # the name and SHA-256 of each template behind `prompt`
    features: dict[str, float] = {}
    error: str | None = None


class Source(BaseModel, frozen=True):
    """What was analysed. `file` is None for an array; `sha256` is of the chosen samples as float32."""

    file: str | None
    sha256: str
    rate: int
    channels: int
    start_s: float
    seconds: float


class Report(BaseModel, frozen=True):
    """Everything about a run but its audio."""

    format: int = FORMAT
    disclaimer: str = DISCLAIMER
    source: Source
    summary: str
    summary_by: Literal["llm", "plain"]
    summary_prompt: str | None = None
    summary_reply: str | None = None  # only a reply that passed the check is stored
    findings: dict[str, Finding]
    scores: dict[str, float]
    steps: list[Step]
    stopped: str  # why the loop ended
    notes: list[str]  # tools and models that failed
    model: str | None
    templates: dict[str, str]
    settings: dict[str, Any]
    versions: dict[str, str]

    @property
    def kept(self) -> Step:
        return next(step for step in self.steps if step.kept)
