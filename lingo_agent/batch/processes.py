"""Runs tasks in worker processes, one task at a time in each, so that a crash is pinned on its recording."""

import logging
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait

from lingo_agent.batch.environment import variables
from lingo_agent.batch.work import DIED, Outcome, Setup, Task, work
from lingo_agent.errors import LingoError

log = logging.getLogger("lingo_agent")
READY = b"ready"


def in_processes(setup: Setup, tasks: Sequence[Task], jobs: int) -> Generator[Outcome]:
    """Outcomes as they come. A task whose worker dies is tried once more."""
    waiting, retried, said = deque(tasks), set(), set()
    workers: dict[Connection, _Worker] = {}
    try:
        while waiting or workers:
            while waiting and len(workers) < jobs:
                worker = _Worker(setup, waiting.popleft())
                workers[worker.connection] = worker
            for worker in [workers[ready] for ready in wait(list(workers))]:  # type: ignore[index]
                try:
                    message = worker.connection.recv()
                except EOFError, OSError:
                    workers.pop(worker.connection).stop()
                    if worker.task not in retried:
                        retried.add(worker.task)
                        waiting.appendleft(worker.task)
                    elif worker.ready:
                        yield worker.task, DIED
                    else:
                        raise LingoError("workers die as they start, perhaps out of memory; try fewer jobs") from None
                    continue
                if isinstance(message, LingoError):
                    raise message
                if message == READY:
                    worker.ready = True
                elif isinstance(message, tuple):
                    if message not in said:
                        log.log(*message)
                    said.add(message)
                else:
                    yield worker.task, message
                    if waiting:
                        worker.give(waiting.popleft())
                    else:
                        workers.pop(worker.connection).stop()
    finally:
        for worker in workers.values():
            worker.process.kill()
            worker.stop()


class _Worker:
    def __init__(self, setup: Setup, task: Task) -> None:
        self.connection, theirs = multiprocessing.Pipe()
        self.process = multiprocessing.get_context("spawn").Process(target=_serve, args=(theirs, setup))
        self.ready = False
        # The worker inherits this, so Ctrl-C reaches only the command, which ends its workers.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            # Python would import a user's signal.py from the current folder as it starts.
            with variables(PYTHONSAFEPATH="1"):
                self.process.start()
        finally:
            signal.signal(signal.SIGINT, handler)
        theirs.close()
        self.give(task)

    def give(self, task: Task) -> None:
        self.task = task
        with suppress(OSError):  # the next `recv` finds it dead
            self.connection.send(task)

    def stop(self) -> None:
        self.connection.close()
        self.process.join()


class _Relay(logging.Handler):
    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self.connection = connection

    def emit(self, record: logging.LogRecord) -> None:
        self.connection.send((record.levelno, record.getMessage()))


def _serve(connection: Connection, setup: Setup) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # or several models' idle threads would spin against each other
    log.propagate = False
    log.addHandler(logging.NullHandler())  # the command has already told of broken plugins
    try:
        agent = setup.agent()
        log.addHandler(_Relay(connection))
        log.setLevel(logging.INFO)
        agent.load_model()
        connection.send(READY)
        while True:
            connection.send(work(agent, setup, connection.recv()))
    except LingoError as error:
        connection.send(error)
    except EOFError, ConnectionError:  # no task is left
        return


def _end_with_parent() -> None:
    """A worker that outlived a killed command would write into the next run's folders."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
