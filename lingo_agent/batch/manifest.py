"""A table of recordings, as spreadsheets save it."""

import csv
import io
from _csv import Reader
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from lingo_agent.errors import LingoError
from lingo_agent.text import read_text

SUFFIXES = {".csv", ".tsv", ".txt"}
FILE_COLUMNS = ["file", "path", "filename", "filepath", "recording", "audio"]  # the first that is there counts
DELIMITERS = ",;\t|"
MOST_TITLE_ROWS = 20
PADDING = " \t\n\xa0\u200b\ufeff"


@dataclass(frozen=True, slots=True)
class Entry:
    """A recording: `file` as the user gave it, `path` where that is, and a manifest's other columns."""

    file: str
    path: Path
    columns: dict[str, str] = field(default_factory=dict)


def read_manifest(path: Path) -> list[Entry]:
    """One entry a row. Files count from the manifest's folder; rows above the header and empty rows are skipped."""
    text = read_text(path)
    found = [(header, delimiter) for delimiter in DELIMITERS if (header := _header(text, delimiter))]
    if not found:
        raise LingoError(f"{path}: no column is headed 'file'; add a header row, and save the sheet as CSV")
    (header_line, names, file_at), delimiter = max(found, key=lambda item: (len(item[0][1]), -item[0][0]))
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            raise LingoError(f"{path}, line {header_line}: {count} columns are headed {name!r}; rename one")
    entries = []
    reader = _reader(text, delimiter, strict=True)
    try:
        for row in reader:
            cells = [cell.strip(PADDING) for cell in row]
            if reader.line_num > header_line and any(cells) and cells != names:
                entries.append(_entry(cells, names, file_at, path.parent))
    except csv.Error as error:
        raise LingoError(f"{path}, line {reader.line_num}: {error}; check the quotation marks") from None
    except LingoError as error:
        raise LingoError(f"{path}, line {reader.line_num}: {error}") from None
    if not entries:
        raise LingoError(f"{path}: no recording is listed under the header; add a row for each")
    return entries


def _reader(text: str, delimiter: str, strict: bool) -> Reader:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)


def _header(text: str, delimiter: str) -> tuple[int, list[str], int] | None:
    """The header's line, its names, and which of them heads the files."""
    reader = _reader("\n".join(text.split("\n", MOST_TITLE_ROWS)[:MOST_TITLE_ROWS])[:100_000], delimiter, strict=False)
    rows = [(reader.line_num, [cell.strip(PADDING) for cell in row]) for row in reader]
    for wanted in FILE_COLUMNS:
        for line, names in rows:
            plain = [
                "".join(filter(str.isalpha, name)).casefold() if not any(map(str.isdigit, name)) else ""
                for name in names
            ]
            if wanted in plain:
                return line, names, plain.index(wanted)
    return None


def _entry(cells: list[str], names: list[str], file_at: int, folder: Path) -> Entry:
    if any(cells[len(names) :]):
        raise LingoError(f"{len(cells)} cells under {len(names)} headings; put a cell that holds a separator in quotes")
    cells = (cells + [""] * len(names))[: len(names)]
    if not (file := cells[file_at]):
        raise LingoError(f"the {names[file_at]} cell is empty; fill it in or delete the row")
    columns = {
        name or f"column_{at + 1}": cell
        for at, (name, cell) in enumerate(zip(names, cells, strict=True))
        if at != file_at and (name or cell)
    }
    # Windows' "Copy as path" adds the quotes.
    return Entry(file, folder / file.strip('"').replace("\\", "/"), columns)
