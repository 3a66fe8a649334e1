"""One hash of everything but the recording that decides a result."""

import hashlib
import json
import sys
from importlib.metadata import version
from pathlib import Path

from lingo_agent.agent import Agent
from lingo_agent.errors import LingoError
from lingo_agent.report.folder import sha256
from lingo_agent.settings import BATCH_ONLY
from lingo_agent.tools import Solver, Tool


def fingerprint(agent: Agent) -> str:
    """It changes with the settings, the model, the prompts, the files that they name, the version and the code."""
    settings, toolbox = agent.settings, agent.toolbox
    tools = [*toolbox.registry.active(Tool), *toolbox.solvers, *filter(None, [toolbox.steer])]
    packages = sorted({getattr(tool.function, "func", tool.function).__module__.partition(".")[0] for tool in tools})
    files = [*filter(None, [settings.heart, settings.lung]), *(file for name in packages for file in _sources(name))]
    used = [tool for tool in tools if tool in toolbox.solvers or not isinstance(tool, Solver)]
    values = (value for tool in used for _, value in toolbox.parameters(tool))
    files += [value for value in values if isinstance(value, Path) and value.is_file()]
    try:
        hashes = [sha256(file) for file in files]
    except OSError as error:
        raise LingoError(f"{error.filename}: {error.strerror}; check the path") from None
    parts = [
        settings.model_dump(mode="json", exclude=BATCH_ONLY),
        agent.model_name,
        agent.prompts.hashes,
        sorted({tool.name for tool in tools}),
        version("lingo-agent"),
        hashes,
    ]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def _sources(name: str) -> list[Path]:
    """A package's Python files, or a lone module's one."""
    module = sys.modules[name]
    if hasattr(module, "__path__"):
        return sorted(file for folder in module.__path__ for file in Path(folder).rglob("*.py"))
    return [Path(file) for file in filter(None, [getattr(module, "__file__", None)])]
