"""One measurement of time and peak memory. Each function here is the whole life of a fresh process."""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import soundfile

import lingo_agent
from lingo_agent import inputs
from lingo_agent.agent import Agent
from lingo_agent.errors import LingoError
from lingo_agent.simulator import RATE, simulate
from lingo_agent.tools import Extractor, Results

REPEATS, ENOUGH_S = 3, 2.0  # the fastest of three, unless that takes long
MEGABYTE = 2**20 if sys.platform == "darwin" else 2**10  # in the unit of ru_maxrss


@dataclass(frozen=True)
class Part:
    kind: Literal["solver", "finding", "transform", "report", "run"]
    name: str
    channels: int = 1


def write_audio(file: Path, seconds: float, channels: int, seed: int) -> None:
    chest = simulate(seconds, murmur="systolic", lung_sound="wheeze", channels=channels, seed=seed)
    soundfile.write(file, chest.audio, RATE, "FLOAT")


def in_python(part: Part, settings: dict[str, Any], file: Path, warm_up: Path) -> tuple[float, float]:
    """Seconds for the part alone, once imports and compilation are done, and the whole process's megabytes."""
    agent = Agent(**settings | ({"solver": part.name} if part.kind == "solver" else {}))
    _job(part, agent, warm_up)()
    return _fastest(_job(part, agent, file)), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / MEGABYTE


def as_command(part: Part, settings: dict[str, Any], file: Path, warm_up: Path) -> tuple[float, float]:
    """Seconds and megabytes for the whole command, with its start-up and the files that it writes."""
    if part.kind == "transform":
        verb = ["decompose", "--transform", part.name]
    else:
        verb = ["run", "--llm", "none", *(f"--plugin={name}" for name in settings["plugins"])]
        verb += ["--solver", part.name, "--rounds", "0"] if part.kind == "solver" else []

    def command(audio: Path) -> float:
        with tempfile.TemporaryDirectory() as out:
            arguments = [sys.executable, "-m", "lingo_agent", *verb, str(audio), "--out", out]
            start = time.perf_counter()
            done = subprocess.run(arguments, capture_output=True, text=True)
            if done.returncode:
                raise LingoError((done.stderr.splitlines() or [f"it ended with status {done.returncode}"])[-1])
            return time.perf_counter() - start

    command(warm_up)
    return _fastest(lambda: command(file)), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / MEGABYTE


def _job(part: Part, agent: Agent, file: Path) -> Callable[[], float]:
    """Prepare what the part needs, and give a function that times it once."""
    audio, rate = lingo_agent.load(file)
    toolbox = agent.toolbox

    def solve() -> tuple[lingo_agent.Recording, lingo_agent.Separation]:
        recording = inputs.read(audio, rate, agent.settings).recording
        solver = toolbox.suited(recording, [])[0]
        return recording, toolbox.solve(solver, recording, toolbox.parameters(solver))

    match part.kind:
        case "solver":
            return lambda: _seconds(solve)
        case "transform":
            return lambda: _seconds(lambda: lingo_agent.decompose(audio, rate, 2, part.name))
        case "run":
            return lambda: _seconds(lambda: agent.run(audio, rate))
        case "report":
            result = agent.using(rounds=0).run(audio, rate)
            return lambda: _seconds(lambda: result.save(file.with_suffix("")))
        case "finding":
            recording, separation = solve()

            def call(extractor: Extractor) -> Callable[[], Results]:
                needed: dict[str, Any] = {}
                for name in extractor.needs:
                    needed |= call(toolbox.registry.get(Extractor, name))()
                return lambda: extractor.function(recording, separation, toolbox.parameters(extractor), needed)

            extract = call(toolbox.registry.get(Extractor, part.name))
            return lambda: _seconds(extract)


def _seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def _fastest(timed: Callable[[], float]) -> float:
    times = [timed()]
    while len(times) < REPEATS and sum(times) < ENOUGH_S:
        times.append(timed())
    return min(times)
