"""Findings against the labels in a manifest's columns."""

import math
from collections.abc import Iterator
from contextlib import suppress
from numbers import Real

from lingo_agent.agent import Agent
from lingo_agent.batch.manifest import read_manifest
from lingo_agent.batch.run import run_batch
from lingo_agent.bench.estimates import mean, share
from lingo_agent.bench.output import Row, Section
from lingo_agent.bench.plan import Plan
from lingo_agent.bench.sources import in_split
from lingo_agent.errors import LingoError

YES, NO = {"1", "true", "yes", "y", "present", "positive"}, {"0", "false", "no", "n", "absent", "negative"}
UNLABELLED = {"", "unknown", "na", "n/a", "nan", "?", "-"}
TOLERANCE = 0.1
type Value = bool | int | float | str | None
type Answer = tuple[str, Value]  # a label, and what was found; None if withheld or if the recording failed


def run(agent: Agent, plan: Plan) -> list[Section]:
    if plan.manifest is None:
        raise LingoError("name the table of recordings and labels with --manifest")
    listed = read_manifest(plan.manifest)
    listed = in_split(listed, plan.split, plan.manifest) if plan.split else listed
    assert agent.settings.out  # the command gives it a default
    batch = run_batch([str(entry.path) for entry in listed], agent.settings.out / "runs", agent.settings)
    values = {
        row.entry.path: {name: finding.value for name, finding in report.findings.items()}
        for row in batch
        if (report := row.report())
    }
    names = list(dict.fromkeys(name for found in values.values() for name in found))
    answers: dict[str, list[Answer]] = {}
    details: list[Row] = []
    for entry in listed:
        for column, label in entry.columns.items():
            if (name := _word(column)) in names and label.casefold() not in UNLABELLED:
                value = values.get(entry.path, {}).get(name)
                answers.setdefault(name, []).append((_word(label), value))
                details.append({"file": entry.file, "finding": name, "label": label, "found": value})
    if not answers:
        advice = f"head one with {', '.join(names)}" if names else "no recording gave findings"
        raise LingoError(f"{plan.manifest}: no column holds labels for a finding; {advice}")
    rows = [{"finding": name, **row} for name, given in answers.items() for row in _agreement(name, given)]
    note = (
        f"{len(batch)} recordings, of which {len(batch) - len(values)} failed and count as withheld. Sensitivity, "
        "specificity and errors are among those answered. The 95% intervals take recordings to be independent."
    )
    return [Section("findings", "Findings against labels", note, rows, details)]


def _word(text: str) -> str:
    return "_".join(text.casefold().split())


def _agreement(name: str, answers: list[Answer]) -> Iterator[Row]:
    given = [(label, value) for label, value in answers if value is not None]
    counts: Row = {"labelled": len(answers), "withheld": share([value is None for _, value in answers])}
    if not given:
        yield counts
    elif all(isinstance(value, bool) for _, value in given):
        yield counts | _detection([(_flag(name, label), bool(value)) for label, value in given])
    elif numbers := [(_number(name, label), float(value)) for label, value in given if isinstance(value, Real)]:
        close = share([abs(value - label) <= TOLERANCE * abs(label) for label, value in numbers])
        yield counts | {f"within {TOLERANCE:.0%}": close, "mean error": mean(abs(b - a) for a, b in numbers)}
    else:
        for word in sorted({label for label, _ in given}):
            matches = [(label == word, _word(str(value)) == word) for label, value in given]
            yield {"finding": f"{name}: {word}", **counts, **_detection(matches)}


def _detection(pairs: list[tuple[bool, bool]]) -> Row:
    hits, rejections = [found for true, found in pairs if true], [not found for true, found in pairs if not true]
    return {
        "positives": len(hits),
        "sensitivity": share(hits),
        "negatives": len(rejections),
        "specificity": share(rejections),
    }


def _flag(name: str, label: str) -> bool:
    if (word := label.removesuffix(".0")) not in YES | NO:
        raise LingoError(f"the label {label!r} for {name} is neither yes nor no; write 1, 0, or leave the cell empty")
    return word in YES


def _number(name: str, label: str) -> float:
    with suppress(ValueError):
        if math.isfinite(number := float(label.replace(",", "."))):
            return number
    raise LingoError(f"the label {label!r} for {name} is not a number; correct it, or leave the cell empty")
