"""Time and peak memory of every solver, findings extractor and transform, of the report, and of a whole run."""

import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from typing import Any, get_args

from tqdm import tqdm

from lingo_agent.agent import Agent
from lingo_agent.bench.output import Row, Section
from lingo_agent.bench.plan import Plan
from lingo_agent.bench.timed import Part, as_command, in_python, write_audio
from lingo_agent.errors import LingoError, one_line
from lingo_agent.irregular.options import TransformName
from lingo_agent.recording import Recording
from lingo_agent.simulator import RATE, simulate
from lingo_agent.toolbox import blamed
from lingo_agent.tools import Extractor, Solver

WARM_UP_S = 4.0
ROUTES = {"python": in_python, "command": as_command}
NOTE = (
    "Simulated audio at 4 kHz; each figure comes from a fresh process. Growth is the rise in time over the rise in "
    "length since the row above, so 1 is linear. Findings and the report have no command of their own: every run "
    "command includes them."
)


def run(agent: Agent, plan: Plan) -> list[Section]:
    parts = _parts(agent)
    chosen = plan.chosen(list(dict.fromkeys(word for part in parts for word in (part.kind, part.name))))
    jobs = [
        (part, route)
        for part, route in product(parts, plan.through)
        if {part.kind, part.name} & set(chosen) and (route == "python" or part.kind not in ("finding", "report"))
    ]
    if not jobs:
        raise LingoError("findings and the report have no command of their own; time them through python")
    rows: list[Row] = []
    with tempfile.TemporaryDirectory() as folder:
        lengths = sorted(set(plan.lengths))
        files: dict[tuple[float, int], Path] = {}
        for seconds, channels in product({WARM_UP_S, *lengths}, {part.channels for part, _ in jobs}):
            files[seconds, channels] = file = Path(folder, f"{len(files)}.wav")
            _fresh(write_audio, file, seconds, channels, agent.settings.seed)
        for part, route in tqdm(jobs, leave=False, disable=None):
            pace = None
            for seconds in lengths:
                row: Row = {"kind": part.kind, "name": part.name, "channels": part.channels, "through": route}
                rows.append(row := row | {"audio s": f"{seconds:g}"})
                audio = files[seconds, part.channels], files[WARM_UP_S, part.channels]
                try:
                    taken, megabytes = _fresh(ROUTES[route], part, agent.settings.model_dump(), *audio)
                except Exception as error:  # a plugin may raise anything, or take its process down
                    row["error"] = one_line(error)
                    continue
                row |= {"seconds": taken, "peak MB": round(megabytes), "growth": pace and taken / seconds / pace}
                pace = taken / seconds
    from lingo_agent.bench.plots import chart  # only now: a child's peak memory starts from its parent's

    charted = [row | {"part": f"{row['name']}, {row['channels']} ch", "length": f"{row['audio s']} s"} for row in rows]
    picture = chart(charted, "through", "part", ["seconds"], "seconds", series="length", scale="log")
    return [Section("speed", "Speed", NOTE, rows, picture=picture)]


def _parts(agent: Agent) -> list[Part]:
    """A solver is timed on one channel and on two, unless it says that only one of these suits it."""
    registry, solvers = agent.toolbox.registry, []
    recordings = [Recording.of(simulate(WARM_UP_S, channels=count).audio, RATE) for count in (1, 2)]
    for solver in registry.all(Solver):
        with blamed(solver):
            suited = [recording for recording in recordings if solver.suits(recording) > 0] or recordings
        solvers += [Part("solver", solver.name, recording.channels) for recording in suited]
    return [
        *solvers,
        *(Part("finding", tool.name) for tool in registry.all(Extractor) if tool.gives == "findings"),
        *(Part("transform", name) for name in get_args(TransformName)),
        Part("report", "report"),
        Part("run", "run"),
    ]


def _fresh[Answer](function: Callable[..., Answer], *arguments: Any) -> Answer:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()
