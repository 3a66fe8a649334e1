"""Hands a user's clean recordings to a solver that can learn from them."""

from collections.abc import Callable, Mapping
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np

from lingo_agent import inputs
from lingo_agent.batch.entries import entries
from lingo_agent.errors import LingoError
from lingo_agent.recording import Recording
from lingo_agent.report.folder import prepare
from lingo_agent.settings import Settings
from lingo_agent.toolbox import Toolbox
from lingo_agent.tools import Solver

type Place = str | PathLike[str]


def fit(solver: str, hearts: Place, lungs: Place, out: Place, **settings: Any) -> Mapping[str, Any]:
    """Write the new file `out` from two folders or manifests, and return the parameters that use it."""
    toolbox, path = Toolbox(Settings.of(solver=solver, **settings)), Path(out)
    if not (learn := toolbox.registry.get(Solver, solver).fit):
        able = ", ".join(tool.name for tool in toolbox.registry.all(Solver) if tool.fit)
        raise LingoError(f"solver {solver} cannot be fitted; choose from {able}")
    if path.exists():
        raise LingoError(f"{path} exists; choose a new name")
    prepare(path.parent)

    def read(file: Path) -> Recording:
        return inputs.read(file, None, toolbox.settings).recording

    def readers(place: Place) -> list[Callable[[], Recording]]:
        return [partial(read, entry.path) for entry in entries([fspath(place)])]

    return learn(readers(hearts), readers(lungs), path, np.random.default_rng(toolbox.settings.seed))
