"""Analyse recordings: files, folders of them, or a manifest CSV.

Run the same command again to finish an interrupted run, or to redo what has changed.
"""

import argparse
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from lingo_agent.cli.config import read_config
from lingo_agent.cli.options import add_json, add_settings, settings_from
from lingo_agent.settings import Settings

if TYPE_CHECKING:
    from lingo_agent.batch.tables import Row

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="An audio file, a folder or a manifest.")
    add_json(parser, "a list of the results")
    add_settings(parser)


def execute(args: argparse.Namespace) -> int:
    settings, configured = Settings.of(**settings_from(args)), read_config(args.config) if args.config else {}

    from lingo_agent.batch.run import run_batch
    from lingo_agent.batch.tables import INDEX
    from lingo_agent.report.wording import as_text

    out = settings.out or Path("out")
    rows = run_batch(args.paths or configured.get("paths", []), out, settings)
    failed = sum(row.error is not None for row in rows)
    if args.json or configured.get("json"):
        _print_json(rows)
    if len(rows) > 1:
        log.info("%d ok, %d failed; see %s", len(rows) - failed, failed, out / INDEX)
    elif report := rows[0].report():
        log.info("%s\nThe report is %s", as_text(report), out / rows[0].link)
    return int(failed > 0)


def _print_json(rows: Sequence[Row]) -> None:
    from lingo_agent.report.files import to_json

    for number, row in enumerate(rows):
        result = {"file": row.entry.file, "status": row.status, "error": row.error, "columns": row.entry.columns}
        if report := row.report():
            result |= {"folder": str(row.folder)}
            result |= report.model_dump(mode="json", include={"summary", "summary_by", "findings", "scores", "notes"})
        print("," if number else "[", to_json(result))
    print("]", flush=True)
