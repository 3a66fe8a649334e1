"""summary.csv, events.csv and index.html. Reports are read one at a time, so memory stays flat."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import SpooledTemporaryFile

from lingo_agent.batch.manifest import Entry
from lingo_agent.record import DISCLAIMER, Report
from lingo_agent.replay import read_report
from lingo_agent.report.files import PAGE, REPORT
from lingo_agent.report.folder import write
from lingo_agent.report.page import render

INDEX, EVENTS, SUMMARY = TABLES = ("index.html", "events.csv", "summary.csv")
FIRST_COLUMNS = ["file", "status", "error"]
LAST_COLUMNS = ["solver", "seconds", "notes", "report"]
NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?([eE][+-]?\d+)?")


@dataclass(frozen=True, slots=True)
class Row:
    """How an entry fared. Its results are in `folder` unless there is an `error`."""

    entry: Entry
    folder: Path
    error: str | None

    @property
    def status(self) -> str:
        return "failed" if self.error else "ok"

    @property
    def link(self) -> str:
        return f"{self.folder.name}/{PAGE}"

    def report(self) -> Report | None:
        return None if self.error else read_report(self.folder / REPORT)


def write_tables(rows: Sequence[Row], out: Path) -> None:
    findings: dict[str, None] = {}
    scores: dict[str, None] = {}
    for _, report in _reports(rows):
        findings |= dict.fromkeys(report.findings if report else ())
        scores |= dict.fromkeys(report.scores if report else ())
    failed = sum(row.error is not None for row in rows)
    index = render(
        "index.html.j2", rows=_reports(rows), total=len(rows), failed=failed, findings=findings, disclaimer=DISCLAIMER
    )
    write(
        out,
        {INDEX: index, EVENTS: as_csv(_events(rows)), SUMMARY: as_csv(_summary(rows, list(findings), list(scores)))},
    )


def _reports(rows: Iterable[Row]) -> Iterator[tuple[Row, Report | None]]:
    return ((row, row.report()) for row in rows)


def _summary(rows: Sequence[Row], findings: list[str], scores: list[str]) -> Iterator[Sequence[object]]:
    carried = list(dict.fromkeys(name for row in rows for name in row.entry.columns))
    fixed = {*FIRST_COLUMNS, *LAST_COLUMNS}
    measured = [_free(name, fixed, "finding_") for name in findings]
    measured += [f"{name}_{detail}" for name in findings for detail in ("confidence", "reason")]
    measured += [f"score_{name}" for name in scores]
    # A manifest's label for a finding has the finding's name, and the two must not be confused.
    ours = {*fixed, *measured}
    headings = [_free(name, {*ours, *carried}, "manifest_") if name in ours else name for name in carried]
    yield [*FIRST_COLUMNS, *headings, *measured, *LAST_COLUMNS]
    for row, report in _reports(rows):
        cells: list[object] = [row.entry.file, row.status, row.error, *map(row.entry.columns.get, carried)]
        if report:
            found = [report.findings.get(name) for name in findings]
            cells += [finding and finding.value for finding in found]
            cells += [cell for it in found for cell in ((it.confidence, it.reason) if it else (None, None))]
            cells += map(report.scores.get, scores)
            cells += [report.kept.solver, round(report.source.seconds, 3), "; ".join(report.notes), row.link]
        yield cells if report else cells + [None] * (len(measured) + len(LAST_COLUMNS))


def _free(name: str, taken: set[str], prefix: str) -> str:
    return _free(prefix + name, taken, prefix) if name in taken else name


def _events(rows: Sequence[Row]) -> Iterator[Sequence[object]]:
    yield ["file", "finding", "label", "start_s", "end_s"]
    for row, report in _reports(rows):
        for name, finding in report.findings.items() if report else ():
            yield from ([row.entry.file, name, event.label, event.start_s, event.end_s] for event in finding.events)


def as_csv(table: Iterable[Sequence[object]]) -> Iterator[str]:
    """Excel needs a byte order mark to read UTF-8. Scripts trip over it, so plain ASCII goes without."""
    with SpooledTemporaryFile(2**22, "w+", encoding="utf-8", errors="backslashreplace", newline="") as lines:
        csv.writer(lines).writerows(map(_no_formula, cells) for cells in table)
        lines.seek(0)
        if not all(line.isascii() for line in lines):
            yield "\ufeff"
        lines.seek(0)
        yield from lines


def _no_formula(cell: object) -> object:
    risky = isinstance(cell, str) and re.match(r"[\t\r]|\s*[=+\-@]", cell) and not NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell
