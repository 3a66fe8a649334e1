"""What the commands that give one result print."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lingo_agent.result import Result

log = logging.getLogger(__name__)


def save_and_print(result: Result, folder: Path | None, as_json: bool) -> None:
    from lingo_agent.report.files import PAGE, report_json
    from lingo_agent.report.wording import as_text

    if folder:
        result.save(folder)
    print(report_json(result.report) if as_json else as_text(result.report), flush=True)
    if folder:
        log.info("The report is %s", folder / PAGE)
