"""Finds plugins and collects their tools. A broken plugin is named and left out."""

import hashlib
import importlib.util
import re
import sys
from collections.abc import Callable, Sequence
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType

import pluggy

from lingo_agent import tools
from lingo_agent.errors import LingoError, one_line, unknown
from lingo_agent.tools import Evaluator, Extractor, Solver, Tool

GROUP, OWN_DISTRIBUTION = "lingo_agent", "lingo-agent"
HOOKS = {"lingo_solvers": Solver, "lingo_extractors": Extractor, "lingo_evaluators": Evaluator}


class _Manager(pluggy.PluginManager):
    def parse_hookimpl_opts(self, plugin: object, name: str) -> pluggy.HookimplOpts | None:
        """Inspecting every name in every plugin would take a quarter of a short solve."""
        return super().parse_hookimpl_opts(plugin, name) if name.startswith("lingo_") else None


class Registry:
    """Every installed tool, and those of the `.py` files among `plugins`.

    A tool is *active* if it ships with lingo-agent or if `plugins` names it, its package or its file. Only active
    tools take part without being asked for, so installing a plugin changes no default result.
    """

    def __init__(self, plugins: Sequence[str] = ()) -> None:
        self.tools: dict[str, Tool] = {}
        self.origins: dict[str, str] = {}  # a tool's distribution or file
        self.problems: list[str] = []
        self._manager = _Manager(GROUP)
        self._manager.add_hookspecs(tools)
        offered: dict[str, list[str]] = {}
        for origin, entry in _installed():
            offered.setdefault(origin, [])
            offered[entry.name] = offered.get(entry.name, []) + self._load(entry.name, origin, entry.load)
        for file in dict.fromkeys(name for name in plugins if name.endswith(".py")):
            if not Path(file).is_file():
                raise LingoError(f"plugin file {file} does not exist; check the path")
            offered[file] = self._load(file, file, lambda file=file: _import(Path(file)))  # type: ignore[misc]
        for name in plugins:
            if name not in offered and name not in self.tools:
                raise LingoError(unknown("plugin", name, self.tools))
        named = {OWN_DISTRIBUTION, *plugins, *(tool for name in plugins for tool in offered.get(name, []))}
        self._active = {name for name, origin in self.origins.items() if name in named or origin in named}

    def all[Kind: Tool](self, kind: type[Kind]) -> list[Kind]:
        return [tool for tool in self.tools.values() if isinstance(tool, kind)]

    def active[Kind: Tool](self, kind: type[Kind]) -> list[Kind]:
        return [tool for tool in self.all(kind) if tool.name in self._active]

    def get[Kind: Tool](self, kind: type[Kind], name: str) -> Kind:
        if isinstance(tool := self.tools.get(name), kind):
            return tool
        message = unknown(kind.__name__.lower(), name, [tool.name for tool in self.all(kind)])
        raise LingoError("; ".join([message, *self.problems]))

    def _load(self, name: str, origin: str, load: Callable[[], object]) -> list[str]:
        """Register one plugin and return its tools' names."""
        try:
            plugin = load()
            self._manager.register(plugin, f"{origin}:{name}")
            try:
                self._manager.check_pending()
                found = [
                    (tool, kind)
                    for hook, kind in HOOKS.items()
                    for answer in getattr(self._manager.hook, hook)()
                    for tool in answer
                ]
            finally:  # one plugin at a time, so that a fault is pinned on the right one
                self._manager.unregister(plugin)
            if not found:
                raise LingoError(f"it offers no tool; mark a function named one of {', '.join(HOOKS)} with @hookimpl")
            for tool, kind in found:
                _validate(tool, kind)
        except (Exception, SystemExit) as error:
            self.problems.append(f"plugin {name} was left out: {one_line(error)}")
            return []
        added = []
        for tool, _ in found:
            if tool.name in self.tools:
                taken = f"{self.origins[tool.name]} already has a tool of that name"
                self.problems.append(f"{tool.kind} {tool.name} of plugin {name} was left out: {taken}")
            else:
                self.tools[tool.name], self.origins[tool.name] = tool, origin
                added.append(tool.name)
        return added


@cache
def _installed() -> list[tuple[str, EntryPoint]]:
    """Entry points with their distributions, ours first so that a name clash cannot displace a default."""
    entries = list(entry_points(group=GROUP))
    names = {dist: dist.name for dist in {entry.dist for entry in entries} if dist}
    found = [(names[entry.dist], entry) for entry in entries if entry.dist]
    return sorted(found, key=lambda item: (item[0] != OWN_DISTRIBUTION, item[0]))


def _import(path: Path) -> ModuleType:
    name = f"lingo_agent_file_{hashlib.sha256(bytes(path.resolve())).hexdigest()[:12]}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None  # the suffix is .py
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    # Compiled here because the bytecode cache misses an edit made within the same second.
    exec(compile(path.read_bytes(), path, "exec"), module.__dict__)
    return module


def _validate(tool: object, kind: type[Tool]) -> None:
    if not isinstance(tool, kind):
        raise LingoError(f"its hook returned a {type(tool).__name__} in place of a {kind.__name__}")
    if not re.fullmatch(r"[A-Za-z][\w-]*", tool.name) or tool.name == "auto":
        raise LingoError(f"{tool.name!r} cannot name a tool; use letters, digits, _ and -")
    tool.parameters()  # every parameter needs a valid default
