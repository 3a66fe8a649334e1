"""What a run returns."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from lingo_agent.findings import Finding
from lingo_agent.record import Report, Step
from lingo_agent.recording import Recording, Separation


@dataclass(frozen=True, eq=False)
class Result:
    recording: Recording = field(repr=False)
    separation: Separation = field(repr=False)
    report: Report

    @property
    def findings(self) -> dict[str, Finding]:
        return self.report.findings

    @property
    def steps(self) -> list[Step]:
        return self.report.steps

    @property
    def summary(self) -> str:
        return self.report.summary

    @property
    def scores(self) -> dict[str, float]:
        return self.report.scores

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the audio, the reports, the trace and the label track, and return the folder."""
        from lingo_agent.report.files import save

        return save(self, Path(folder))

    def _repr_html_(self) -> str:
        from lingo_agent.report.page import notebook_view

        return notebook_view(self)
