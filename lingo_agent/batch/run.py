"""A batch: find the recordings, do those that are missing or stale, and write the tables."""

import logging
import os
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from lingo_agent.agent import Agent
from lingo_agent.batch.cluster import on_cluster
from lingo_agent.batch.entries import entries
from lingo_agent.batch.fingerprint import fingerprint
from lingo_agent.batch.places import folders
from lingo_agent.batch.processes import in_processes
from lingo_agent.batch.tables import TABLES, Row, write_tables
from lingo_agent.batch.work import Outcome, Setup, Task, work
from lingo_agent.errors import LingoError
from lingo_agent.report.folder import prepare
from lingo_agent.settings import Settings, found_in

UNFINISHED = "the run stopped before this recording was done; run the same command again"
log = logging.getLogger("lingo_agent")


def run_batch(paths: Sequence[str], out: Path, settings: Settings) -> list[Row]:
    """A row for each recording. One that fails does not stop the rest."""
    agent = Agent(**_with_full_paths(settings))
    listed = entries(paths)
    recordings = [_full(entry.path) for entry in listed]
    if settings.heart and len(set(recordings)) > 1:
        raise LingoError(f"heart and lung are the true parts of one recording, but {len(listed)} were named")
    setup = Setup(agent.settings.model_dump(), fingerprint(agent))
    named = [*recordings, *map(Path, paths), *filter(None, [settings.heart, settings.lung])]
    inputs = {Path(os.path.realpath(file)) for file in named}
    prepare(out, TABLES, inputs)
    folder_of = folders(recordings, _full(out), TABLES, inputs)
    tasks = [task for task in map(Task._make, folder_of.items()) if not task.is_done(setup)]
    if len(tasks) < len(folder_of):
        log.info("%d of %d already done", len(folder_of) - len(tasks), len(folder_of))

    given = {recording: entry.file for recording, entry in zip(recordings, listed, strict=True)}
    errors: dict[Path, str | None] = {task.recording: UNFINISHED for task in tasks}

    def tabulate() -> list[Row]:
        rows = [Row(entry, folder_of[path], errors.get(path)) for entry, path in zip(listed, recordings, strict=True)]
        write_tables(rows, out)
        return rows

    try:
        bar = tqdm(total=len(tasks), unit="recording", disable=None if len(tasks) > 1 else True)
        with closing(_outcomes(agent, setup, tasks)) as outcomes, bar, logging_redirect_tqdm([log]):
            for (recording, _), error in outcomes:
                if error:
                    error = f"{given[recording]}: {error.removeprefix(f'{recording}: ')}"
                    log.error("%s", error)
                errors[recording] = error
                bar.update()
    except KeyboardInterrupt, LingoError:
        if any(error != UNFINISHED for error in errors.values()):  # or earlier tables would describe replaced results
            with suppress(LingoError):
                tabulate()
        raise
    return tabulate()


def _outcomes(agent: Agent, setup: Setup, tasks: Sequence[Task]) -> Generator[Outcome]:
    if tasks and agent.settings.scheduler:
        return on_cluster(setup, tasks, agent.settings.scheduler)
    if len(tasks) > 1:  # even with one job, so that a crash costs one recording
        return in_processes(setup, tasks, agent.settings.jobs)
    return ((task, work(agent, setup, task)) for task in tasks)


def _with_full_paths(settings: Settings) -> dict[str, Any]:
    """Workers and `repeat` may start in other folders."""
    values = {name: _full(value) if isinstance(value, Path) else value for name, value in settings.model_dump().items()}
    values["plugins"] = [str(_full(Path(name))) if name.endswith(".py") else name for name in settings.plugins]
    values["parameters"] = {key: found_in(Path.cwd(), value) for key, value in settings.parameters.items()}
    return values


def _full(path: Path) -> Path:
    """Links to folders are followed. A link to a file keeps its name, which is the one that the user knows."""
    return Path(os.path.realpath(path.parent), path.name)
