"""Tables and pictures, and the files that they become: CSV, PNG, and one Markdown page."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from lingo_agent.batch.tables import as_csv
from lingo_agent.report.folder import Content, write


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


type Cell = Estimate | float | int | str | None
type Row = dict[str, Cell]


@dataclass(frozen=True)
class Section:
    """`rows` become a table and NAME.csv, `details` NAME-details.csv, `picture` NAME.png; `quoted` is verbatim."""

    name: str
    title: str
    note: str
    rows: list[Row] = field(default_factory=list)
    details: list[Row] = field(default_factory=list)
    picture: bytes | None = None
    quoted: Sequence[str] = ()


def markdown(sections: Sequence[Section]) -> str:
    return "\n\n".join(block for section in sections for block in _blocks(section)) + "\n"


def save(sections: Sequence[Section], page: Path) -> None:
    files: dict[str, Content] = {}
    for section in sections:
        for suffix, rows in (("", section.rows), ("-details", section.details)):
            if rows:
                files[f"{section.name}{suffix}.csv"] = as_csv(_grid([_flat(row) for row in rows]))
        if section.picture:
            files[f"{section.name}.png"] = [section.picture]
    write(page.parent, files | {page.name: [markdown(sections)]})


def _blocks(section: Section) -> Iterator[str]:
    yield f"## {section.title}"
    yield _plain(section.note)
    if section.rows:
        heading, *body = ([_shown(cell) for cell in line] for line in _grid(section.rows))
        widths = [max(3, *map(len, column)) for column in zip(heading, *body, strict=True)]
        lines = [heading, ["-" * width for width in widths], *body]
        yield "\n".join(f"| {' | '.join(map(str.ljust, line, widths, strict=True))} |" for line in lines)
    if section.picture:
        yield f"![{section.title}]({section.name}.png)"
    for text in section.quoted:
        yield "\n".join(f"    {line}" for line in text.splitlines())


def _grid(rows: list[Row]) -> list[list[Cell]]:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    return [[*columns], *([row.get(name) for name in columns] for row in rows)]


def _flat(row: Row) -> Row:
    flat: Row = {}
    for name, cell in row.items():
        flat |= (
            dict(zip([name, f"{name} low", f"{name} high"], cell, strict=True))
            if isinstance(cell, Estimate)
            else {name: cell}
        )
    return flat


def _shown(cell: Cell) -> str:
    if isinstance(cell, Estimate):
        digits = 1 if max(map(abs, cell)) > 2 else 2
        return f"{cell.value:.{digits}f} ({cell.low:.{digits}f} to {cell.high:.{digits}f})"
    if isinstance(cell, float):
        return f"{cell:.1f}" if abs(cell) >= 10 else f"{cell:.2f}" if abs(cell) >= 0.1 else f"{cell:.2g}"
    return "" if cell is None else _plain(str(cell))


def _plain(text: str) -> str:
    """Names and messages from users and plugins must not become markup."""
    return re.sub(r"[\\`*\[<|]", r"\\\g<0>", " ".join(text.split()))
