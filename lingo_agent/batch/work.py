"""What is done for one recording, here or in a worker."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from lingo_agent.agent import Agent
from lingo_agent.batch.environment import variables
from lingo_agent.batch.fingerprint import fingerprint
from lingo_agent.errors import LingoError, one_line
from lingo_agent.report.files import LABELS, NAMES, save
from lingo_agent.report.folder import FolderFull, Ledger, sha256, withdraw

DIED = "its worker died twice, perhaps out of memory; try fewer jobs, or a part with start and end"


@dataclass(frozen=True)
class Setup:
    """What a worker needs to build the same agent."""

    settings: dict[str, Any]
    fingerprint: str

    def agent(self) -> Agent:
        agent = Agent(**self.settings)
        if fingerprint(agent) != self.fingerprint:
            raise LingoError("a worker has other plugins, prompts, model or version than this command; make them equal")
        return agent


class Task(NamedTuple):
    recording: Path
    folder: Path

    def made_from(self, setup: Setup) -> dict[str, str]:
        content = ""
        with suppress(OSError):  # loading says what is wrong
            content = sha256(self.recording) if self.recording.is_file() else ""
        return {"recording": str(self.recording), "content": content, "setup": setup.fingerprint}

    def is_done(self, setup: Setup) -> bool:
        """Whether its results are all there and not stale. Labels that were corrected by hand still count."""
        ledger = Ledger.of(self.folder)
        return (
            ledger.made_from.get("setup") == setup.fingerprint
            and ledger.made_from == self.made_from(setup)
            and (self.folder / LABELS).exists()
            and all(ledger.holds(self.folder / name) for name in NAMES if name != LABELS)
        )


type Outcome = tuple[Task, str | None]  # the error, if it failed


def work(agent: Agent, setup: Setup, task: Task) -> str | None:
    """Analyse and save, and give the error if that fails. What would fail every recording is raised."""
    with _one_thread(agent):
        agent.load_model()
        made_from = task.made_from(setup)
        try:
            # Results of audio that has since been replaced would mislead, even if the new audio fails.
            if made_from["content"] not in ("", Ledger.of(task.folder).made_from.get("content")):
                withdraw(task.folder, NAMES)
            save(agent.run(task.recording), task.folder, made_from)
        except FolderFull:
            raise
        except (Exception, SystemExit) as error:
            return one_line(error)
    return None


@contextmanager
def _one_thread(agent: Agent) -> Iterator[None]:
    """Sums depend on how they are split over threads, so the count must not depend on the number of jobs.

    A language model in this process keeps its threads, for the same reason with any number of jobs.
    """
    names = ["OPENBLAS_NUM_THREADS"] + ([] if agent.model and not agent.settings.llm_url else ["OMP_NUM_THREADS"])
    # The variables reach libraries that are not loaded yet.
    with variables(**dict.fromkeys(names, "1")), threadpool_limits(1, "blas"):
        yield
