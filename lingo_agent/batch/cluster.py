"""Runs tasks on Dask workers, which must see the same files at the same paths."""

import threading
from collections.abc import Generator, Sequence
from itertools import islice
from pathlib import Path

from lingo_agent.agent import Agent
from lingo_agent.batch.work import Outcome, Setup, Task, work
from lingo_agent.errors import LingoError, one_line

CONNECT_TIMEOUT_S = 10
IN_FLIGHT = 1000  # tasks that the scheduler holds at once, so that its memory stays flat

_agents: dict[str, Agent] = {}  # a worker's agent, by fingerprint
_lock = threading.Lock()  # a model serves one recording at a time


def on_cluster(setup: Setup, tasks: Sequence[Task], scheduler: str) -> Generator[Outcome]:
    """Outcomes as they come. The scheduler gives a dead worker's tasks to another."""
    try:
        from distributed import Client, KilledWorker, as_completed
        from distributed.comm.addressing import get_address_host_port
    except ImportError:
        raise LingoError("a scheduler needs Dask: pip install 'dask[distributed]'") from None
    try:
        get_address_host_port(scheduler)  # a client with a malformed address hangs as it closes
        client = Client(scheduler, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as fault:
        raise LingoError(f"no Dask scheduler answers at {scheduler}; check the address ({one_line(fault)})") from None
    with client:
        waiting, running, finished = iter(tasks), {}, as_completed(loop=client.loop)

        def submit(count: int) -> None:
            for task in islice(waiting, count):
                future = client.submit(_work, setup, *task, pure=False)
                running[future] = task
                finished.add(future)

        submit(IN_FLIGHT)
        for future in finished:
            task = running.pop(future)
            try:
                error = future.result()
            except KilledWorker:
                error = "every worker that tried it died, perhaps out of memory; try a part with start and end"
            except LingoError:
                raise
            except Exception as fault:
                raise LingoError(
                    f"the cluster at {scheduler} failed; run again to finish ({one_line(fault)})"
                ) from None
            yield task, error
            submit(1)


def _work(setup: Setup, recording: Path, folder: Path) -> str | None:
    with _lock:
        if setup.fingerprint not in _agents:
            _agents.clear()
            _agents[setup.fingerprint] = setup.agent()
        if not folder.parent.is_dir():
            raise LingoError(f"a worker cannot see {folder.parent}; put the files on a drive that all workers share")
        return work(_agents[setup.fingerprint], setup, Task(recording, folder))
