"""The files of one recording's results."""

import json
import struct
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from lingo_agent.dsp.spectra import Array
from lingo_agent.record import Report
from lingo_agent.report.folder import Content, write
from lingo_agent.report.page import page
from lingo_agent.result import Result

HEART, LUNG, LABELS, TRACE, PAGE, REPORT = NAMES = (
    "heart.wav",
    "lung.wav",
    "labels.txt",
    "trace.jsonl",
    "report.html",
    "report.json",
)


def save(result: Result, folder: Path, made_from: Mapping[str, str] | None = None) -> Path:
    """Write every file of `NAMES`, and return the folder. A batch tells by `made_from` whether they are stale."""
    report, separation = result.report, result.separation
    files: dict[str, Content] = {
        HEART: _float_wav(separation.heart, separation.rate),
        LUNG: _float_wav(separation.lung, separation.rate),
        LABELS: _label_track(report),
        TRACE: (to_json(step.model_dump(mode="json")) + "\n" for step in report.steps),
        PAGE: page(result),
        REPORT: [report_json(report), "\n"],
    }
    inputs = (report.source.file, report.settings.get("heart"), report.settings.get("lung"))
    write(folder, files, [Path(file) for file in inputs if file], made_from)
    return folder


def report_json(report: Report) -> str:
    return to_json(report.model_dump(mode="json"), indent=2)


def to_json(value: object, indent: int | None = None) -> str:
    """ASCII that every parser takes: the bytes of a file name that are not valid Unicode become question marks."""
    return json.dumps(json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace")), indent=indent)


def _float_wav(signal: Array, rate: int) -> Content:
    """libsndfile would stamp the time into the header, and equal runs would give unequal files."""
    data = np.ascontiguousarray(signal, "<f4").data.cast("B")
    return [
        struct.pack("<4sI4s", b"RIFF", 50 + len(data), b"WAVE"),
        struct.pack("<4sIHHIIHHH", b"fmt ", 18, 3, 1, rate, 4 * rate, 4, 32, 0),
        struct.pack("<4sII4sI", b"fact", 4, len(signal), b"data", len(data)),
        data,
    ]


def _label_track(report: Report) -> Content:
    """Audacity's format: start, end and label, with tabs between."""
    events = (event for finding in report.findings.values() for event in finding.events)
    for start_s, end_s, label in sorted({(event.start_s, event.end_s, event.label) for event in events}):
        yield f"{start_s:.6f}\t{end_s:.6f}\t{' '.join(label.split())}\n"
