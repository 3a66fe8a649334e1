"""report.html: one file that needs no network."""

import html
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from lingo_agent.report import media, wording
from lingo_agent.report.views import LANES, lane_of, overview, views
from lingo_agent.result import Result

MOMENTS_A_FINDING = 4


def page(result: Result) -> Iterator[str]:
    shown, report = views(result), result.report
    playable = {
        name: [event for event in finding.events if any(view.shows(event) for view in shown)][:MOMENTS_A_FINDING]
        for name, finding in report.findings.items()
    }
    return render(
        "report.html.j2",
        report=report,
        name=Path(report.source.file).name if report.source.file else "Recording",
        playable=playable,
        views=shown,
        overview=overview(result) if len(shown) > 1 else None,
    )


def notebook_view(result: Result) -> str:
    """The page in a frame, which keeps its styles and the notebook's apart."""
    style = "width:100%;height:900px;border:1px solid #d9dee5;border-radius:8px;resize:vertical"
    document = "".join(page(result)).encode("utf-8", "backslashreplace").decode()
    return f'<div><iframe title="lingo-agent report" style="{style}" srcdoc="{html.escape(document)}"></iframe></div>'


def render(template: str, **values: Any) -> Iterator[str]:
    """A page in pieces, so that a long one is never held whole."""
    return _environment().get_template(template).generate(**values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "answer": wording.answer,
        "clock": wording.clock,
        "heading": wording.title,
        "height": media.height_of,
        "number": wording.number,
        "track": lambda event: lane_of(event)[0],
        "colour": lambda event: event.label if event.label in (*LANES, "clipping") else "other",
    }
    environment.globals["columns"] = media.COLUMNS
    return environment
