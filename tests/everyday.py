"""What the tests of files, reports, batches and plugins share."""

import csv
from pathlib import Path

import pytest
import soundfile

from lingo_agent import simulate
from lingo_agent.batch.work import work
from lingo_agent.cli import main

SOLVER = """
import os, time
from pathlib import Path
import numpy as np
from pydantic import BaseModel, Field
from lingo_agent import Separation, Solver, hookimpl

class Parameters(BaseModel):
    share: float = Field(0.5, ge=0, le=1)

def solve(recording, parameters, rng):
    heart = parameters.share * recording.mono
    {body}
    return Separation(heart, recording.mono - heart, recording.rate)

@hookimpl
def lingo_solvers():
    return [Solver("{name}", Parameters, solve, suits=lambda recording: 1)]
"""


def solver_file(path, body="pass", name="half"):
    """A plugin whose solver runs `body` before it returns."""
    Path(path).write_text(SOLVER.format(body=body, name=name))
    return str(path)


def record(path, seconds=2.0, seed=0):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with Path(path).open("wb") as file:
        soundfile.write(file, simulate(seconds, seed=seed).audio, 4000, format="WAV")
    return str(path)


def run(*arguments):
    return main(["run", "--llm", "none", "--rounds", "0", *map(str, arguments)])


def table(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def without_workers(monkeypatch):
    """Starting a process takes a second. test_workers.py uses real ones."""

    def in_turn(setup, tasks, jobs):
        agent = setup.agent()
        return ((task, work(agent, setup, task)) for task in tasks)

    monkeypatch.setattr("lingo_agent.batch.run.in_processes", in_turn)
