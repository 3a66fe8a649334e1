"""Prompt templates: the built-in set, overridden file by file from a user's folder."""

import hashlib
import traceback
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, Template, TemplateSyntaxError, meta, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

import lingo_agent_prompts
from lingo_agent.errors import LingoError, one_line, unknown
from lingo_agent.llm import Question
from lingo_agent.text import read_text

BUILT_IN = Path(lingo_agent_prompts.__file__).parent
VARIABLES = {"system": set(), "wording": {"findings"}, "summary": {"findings", "sentences"}}
PROPOSAL_VARIABLES = {"recording", "solvers", "history", "best", "features", "candidates", "may_stop"}

_JINJA = ImmutableSandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)


class Prompts:
    """The templates as they were on construction."""

    def __init__(self, folder: Path | None = None) -> None:
        own = list(folder.glob("*.j2")) if folder else []
        if folder and not own:
            raise LingoError(f"{folder} holds no .j2 templates; start one with: lingo-agent prompts copy {folder}")
        self.paths = {path.stem: path for path in sorted(BUILT_IN.glob("*.j2")) + sorted(own)}
        self._sources = {name: read_text(path) for name, path in self.paths.items()}
        self.hashes = {name: hashlib.sha256(source.encode()).hexdigest() for name, source in self._sources.items()}

    def render(self, name: str, variables: Mapping[str, Any]) -> str:
        if name not in self.paths:
            raise LingoError(unknown("template", name, self.paths))
        try:
            return _compiled(self._sources[name]).render(variables).strip()
        except Exception as error:
            frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "<template>"]
            line = getattr(error, "lineno", frames[-1].lineno if frames else 1)
            raise LingoError(f"{self.paths[name]}:{line}: {one_line(error)}") from None

    def question(self, name: str, variables: Mapping[str, Any], schema: dict[str, Any]) -> Question:
        system, user = self.render("system", {}), self.render(name, variables)
        return Question(name, system, user, schema, {used: self.hashes[used] for used in ("system", name)})

    def faults(self) -> list[str]:
        """Syntax errors and unknown variables, each with its file and line."""
        return [f"{path}:{fault}" for name, path in self.paths.items() for fault in _faults(name, self._sources[name])]


def copy_prompts(folder: Path) -> list[Path]:
    """Write the built-in templates that `folder` lacks, and return them. Edits are never overwritten."""
    folder.mkdir(parents=True, exist_ok=True)
    missing = [folder / path.name for path in sorted(BUILT_IN.glob("*.j2")) if not (folder / path.name).exists()]
    for path in missing:
        path.write_bytes((BUILT_IN / path.name).read_bytes())
    return missing


@lru_cache(maxsize=64)
def _compiled(source: str) -> Template:
    return _JINJA.from_string(source)


@lru_cache(maxsize=64)
def _faults(name: str, source: str) -> list[str]:
    known = VARIABLES.get(name, PROPOSAL_VARIABLES)
    try:
        tree = _JINJA.parse(source)
        strangers = meta.find_undeclared_variables(tree) - known
    except TemplateSyntaxError as error:
        return [f"{error.lineno}: {error.message}"]
    uses = (node for node in tree.find_all(nodes.Name) if node.name in strangers and node.ctx == "load")
    return list(dict.fromkeys(f"{node.lineno}: {unknown('variable', node.name, known)}" for node in uses))
