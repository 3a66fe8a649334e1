"""Findings and numbers in words, the same on the page and in the terminal."""

from typing import Any

from lingo_agent.findings import Finding
from lingo_agent.record import Report


def title(name: str) -> str:
    return name[:1].upper() + name[1:].replace("_", " ")


def number(value: Any) -> str:
    """Three or four digits of a float; anything else as it is."""
    if not isinstance(value, float):
        return str(value)
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"


def answer(finding: Finding) -> str:
    """The value without its unit."""
    if finding.value is None:
        return "Withheld"
    if isinstance(finding.value, bool):
        return "Detected" if finding.value else "Not detected"
    return number(finding.value).replace("_", " ")


def clock(seconds: float) -> str:
    """12.3 s, 2:03.4 or 1:02:03.4, without a tenth that is zero."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    if not minutes:
        return f"{tenths / 10:g} s"
    lead = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else str(minutes)
    return f"{lead}:{tenths / 10:04.1f}".removesuffix(".0")


def as_text(report: Report) -> str:
    rows = {
        title(name): f"withheld: {finding.reason}" if finding.value is None else f"{answer(finding)} {finding.unit}"
        for name, finding in report.findings.items()
    }
    rows |= {f"Score {name}": number(score) for name, score in report.scores.items()}
    width = max(map(len, rows), default=0)
    table = "\n".join(f"  {name:{width}}  {text}".rstrip() for name, text in rows.items())
    return "\n\n".join(part for part in (table, report.summary, report.disclaimer) if part)
